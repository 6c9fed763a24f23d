"""Finding zones: a permutation test of the heaviest connected group (Bullmore et al. 1999)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, eye_array, triu
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtri

from vicinal.dependence.sizes import narrow_bands
from vicinal.frames import Floats, Integers
from vicinal.robust.scale import midranks
from vicinal.weights.adjacency import Adjacency
from vicinal.zoning.necks import split

# Cutting normal scores here into low, middle and high loses the least information (Cox 1957). Of places with
# six neighbours, chance alone takes one in twenty past it on each side.
THRESHOLD = 0.612
# Levels and changes are tested apart, and share 5%.
LEVEL = 0.025
SHUFFLES = 999
LINKS_AT_ONCE, MOST_MAPS_AT_ONCE = 2**23, 125
# Masses that differ by less than this share differ by rounding.
ROUNDING = 1e-5


@dataclass(frozen=True)
class Zone:
    """`members` are positions, from the most pronounced neighbourhood down. `sign` is 1 if it is high."""

    members: Integers
    sign: int
    mass: float
    p_value: float


class Terrain:
    """Symmetric links, over which many maps are searched at once."""

    def __init__(self, links: csr_array) -> None:
        around = links + eye_array(links.shape[0])
        self.averaging = csr_array(around / around.sum(axis=1)[:, None], dtype=np.float32)
        self.first, self.second = triu(links).nonzero()

    def candidates(self, scores: np.ndarray) -> tuple[Integers, Integers, Floats]:
        """Of (places, maps): the flat position, group and neighbourhood mean of each cell that stands out."""
        means, maps = self.averaging @ scores, scores.shape[1]
        high, low = (means > THRESHOLD) & (scores > 0), (means < -THRESHOLD) & (scores < 0)
        sides = high.view(np.uint8) + 2 * low.view(np.uint8)
        cells = np.flatnonzero(high | low)
        link, column = np.divmod(np.flatnonzero(sides[self.first] & sides[self.second] > 0), maps)
        node = np.empty(scores.size, np.int32)
        node[cells] = np.arange(len(cells))
        ends = node[self.first[link] * maps + column], node[self.second[link] * maps + column]
        graph = csr_array((np.ones(len(link)), ends), shape=(len(cells), len(cells)))
        return cells, connected_components(graph, directed=False)[1], means.ravel()[cells].astype(float)

    def heaviest(self, scores: np.ndarray) -> Floats:
        """Per map, the largest mass of either sign."""
        cells, groups, means = self.candidates(scores)
        largest = np.zeros(scores.shape[1])
        np.maximum.at(largest, cells % scores.shape[1], np.abs(np.bincount(groups, means))[groups])
        return largest


def find_zones(values: Floats, sizes: Floats, adjacency: Adjacency, rng: np.random.Generator) -> list[Zone]:
    """The heaviest first. Values are shuffled among places of like size, or freely if `sizes` is all NaN."""
    adjacency, kept = adjacency.restrict(~np.isnan(values))
    if not kept.any():
        return []
    bands = np.zeros(kept.sum(), int) if np.isnan(sizes).all() else narrow_bands(sizes[kept])
    order = np.argsort(bands, kind="stable")
    places = np.flatnonzero(kept)[order]
    links = (adjacency.matrix + adjacency.matrix.T > 0).astype(float)[order][:, order]
    scores = ndtri((midranks(values[places]) - 0.5) / len(places)).astype(np.float32)
    terrain = Terrain(links)
    cells, groups, means = terrain.candidates(scores[:, None])
    masses, null = np.bincount(groups, means), np.empty(0)

    def p_value(mass: float) -> float:
        return (1 + int(np.count_nonzero(null >= mass * (1 - ROUNDING)))) / (1 + SHUFFLES)

    at_once = int(np.clip(LINKS_AT_ONCE // links.nnz, 1, MOST_MAPS_AT_ONCE))
    for maps in _shuffled(scores, bands[order], at_once, rng):
        null = np.append(null, terrain.heaviest(maps))
        if p_value(np.abs(masses).max(initial=0)) > LEVEL:
            return []
    # A group, or a part of one, must be heavier than this.
    least = np.sort(null)[-int(LEVEL * (1 + SHUFFLES))] / (1 - ROUNDING)
    zones = []
    for group in np.flatnonzero(np.abs(masses) > least):
        own, weights = cells[groups == group], np.abs(means[groups == group])
        for part in split(links[own][:, own], weights, least):
            members, mass = places[own[part]], float(weights[part].sum())
            members = members[np.lexsort((members, -weights[part]))]
            zones.append(Zone(members, int(np.sign(masses[group])), mass, p_value(mass)))
    return sorted(zones, key=lambda zone: -zone.mass)


def _shuffled(
    scores: np.ndarray, bands: Integers, width: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Batches of (places, maps). `bands` is sorted."""
    maps = np.tile(scores, (width, 1))
    spans = [(a, b) for a, b in pairwise([0, *np.bincount(bands).cumsum()]) if b - a > 1]
    for done in range(0, SHUFFLES, width):
        for start, end in spans:
            rng.permuted(maps[:, start:end], axis=1, out=maps[:, start:end])
        yield np.ascontiguousarray(maps[: SHUFFLES - done].T)

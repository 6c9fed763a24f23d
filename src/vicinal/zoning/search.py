"""Finding zones: a permutation test of the heaviest connected group (Bullmore et al. 1999)."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.special import ndtri

from vicinal.dependence.shuffles import Shuffles
from vicinal.dependence.sizes import narrow_bands
from vicinal.frames import Floats, Integers
from vicinal.kernels import map_threads
from vicinal.robust.blas import one_blas_thread
from vicinal.robust.scale import midranks
from vicinal.weights.adjacency import Adjacency
from vicinal.zoning.groups import Singles, Terrain
from vicinal.zoning.necks import split

# Levels and changes are tested apart, and share 5%.
LEVEL = 0.025
SHUFFLES = 999
# After so many shuffles, a map is given up if the rest could no longer give it a zone.
STAGES = (63, 255, SHUFFLES)
SEATS_AT_ONCE = 2**20
# Masses that differ by less than this share differ by rounding.
ROUNDING = 1e-5


@dataclass(frozen=True)
class Zone:
    """`members` are positions, from the most pronounced neighbourhood down. `sign` is 1 if it is high."""

    members: Integers
    sign: int
    mass: float
    p_value: float


@one_blas_thread()
def find_zones(
    variables: Iterable[tuple[Floats, Floats]], adjacency: Adjacency, seed: int
) -> list[list[Zone]]:
    """For each variable's values and sizes, its zones, the heaviest first. None depends on another variable.

    Values are shuffled among places of like size, or freely if the sizes are all NaN.
    """
    links = adjacency.matrix + adjacency.matrix.T
    # In this order neighbours lie close in memory, whatever their identifiers.
    order = reverse_cuthill_mckee(links, symmetric_mode=True).astype(np.intp)
    links = links[order][:, order]

    def search(variable: tuple[Floats, Floats]) -> list[Zone]:
        values, sizes = variable
        kept = adjacency.restrict(~np.isnan(values))[1][order]
        places, own = order[kept], links if kept.all() else links[kept][:, kept]
        return _zones(places, values[places], sizes[places], own, seed) if kept.any() else []

    return map_threads(search, variables)


def _zones(places: Integers, values: Floats, sizes: Floats, links: csr_array, seed: int) -> list[Zone]:
    scores = ndtri((midranks(values) - 0.5) / len(values)).astype(np.float32)
    shuffles = Shuffles.draw(len(values), seed, None if np.isnan(sizes).all() else narrow_bands(sizes))
    terrain = Terrain.of(links, shuffles.seats)
    groups, means = terrain.groups(scores)
    masses, null = np.bincount(groups, means), np.empty(0)

    def p_value(mass: float) -> float:
        return (1 + int(np.count_nonzero(null >= mass * (1 - ROUNDING)))) / (1 + SHUFFLES)

    for stage in STAGES:
        null = np.append(null, _heaviest(terrain, scores, shuffles, shuffles.numbers(len(null), stage)))
        if p_value(np.abs(masses).max()) > LEVEL:
            return []
    # A group, or a part of one, must be heavier than this.
    least = np.sort(null)[-int(LEVEL * (1 + SHUFFLES))] / (1 - ROUNDING)
    inside = np.flatnonzero((means != 0) & (np.abs(masses) > least)[groups])
    inside = inside[np.argsort(groups[inside], kind="stable")]
    pairs, weights, zones = np.array(links[inside][:, inside].nonzero()), np.abs(means[inside]), []
    ends = np.unique(groups[inside], return_counts=True)[1].cumsum()
    for start, end in pairwise([0, *ends]):
        own = pairs[:, slice(*pairs[0].searchsorted([start, end]))] - start
        own = own[:, (own[0] < own[1]) & (own[1] < end - start)]
        for part in split(own, weights[start:end], least):
            members, heights = places[inside[start + part]], weights[start + part]
            sign, mass = int(np.sign(means[inside[start]])), float(heights.sum())
            zones.append(Zone(members[np.lexsort((members, -heights))], sign, mass, p_value(mass)))
    return sorted(zones, key=lambda zone: -zone.mass)


def _heaviest(terrain: Terrain, scores: Singles, shuffles: Shuffles, numbers: Integers) -> Floats:
    """The largest mass of each numbered arrangement. Several blocks' rings are laid end to end."""
    at_once, found = shuffles.turns * max(1, SEATS_AT_ONCE // int(shuffles.seats.max() + 1)), []
    for some in np.split(numbers, np.flatnonzero(np.diff(numbers // at_once)) + 1):
        blocks, block = np.unique(some // shuffles.turns, return_inverse=True)
        rings = np.array([scores.take(shuffles.ring(it)) for it in blocks])
        found.append(terrain.heaviest(rings.ravel(), block * rings.shape[1] + some % shuffles.turns))
    return np.concatenate(found)

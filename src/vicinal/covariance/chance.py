"""How large an eigenvalue or a correlation gets between unrelated variables that are as clustered as these.

Each variable is written in an orthonormal basis of spatial patterns, and its coefficients get random signs
(Wagner & Dray 2015). That keeps its variance at every scale, and cuts its ties to the other variables.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import triu

from vicinal.covariance.autoregression import Whitening
from vicinal.covariance.estimate import WILD, Sample, sample_of
from vicinal.covariance.patterns import Patterns
from vicinal.covariance.spectrum import noise_edges
from vicinal.frames import Flags, Floats
from vicinal.weights.adjacency import Adjacency

# The k-th largest of 20 k - 1 draws is passed by one in 20. Wide tables vary less, and need fewer draws.
ONE_IN = 20
MOST_TAIL, TAIL_TIMES_VARIABLES = 10, 300
# Signs are drawn for this many of the largest patterns. The sum over the many small ones is Gaussian.
FEWEST_DRAWN, DRAWN_PER_VARIABLE = 256, 6
# No basis makes a real field's coefficients quite independent, so the draws vary too little.
MARGIN = 1.2
PAIRING_ROUNDS, FEWEST_STEPS = 2, 10
# A component with a higher rho is all slope between neighbours, which says nothing new.
SMOOTHEST = 0.97
SEED = 1


@dataclass(frozen=True)
class Chance:
    """What unrelated variables pass on at most one map in 20."""

    eigenvalue: float
    """The largest eigenvalue of their correlation matrix."""
    correlation: float
    """The largest size of any of their correlations."""


def chance(rows: Floats, patterns: Patterns) -> Chance:
    """For standardised `rows` (n, p), with p > 1."""
    return _edges(_energies(rows / np.sqrt(len(rows) - 1), patterns))


def signal_components(
    sample: Sample, edge: float, whitening: Whitening | None, patterns: Patterns, adjacency: Adjacency
) -> Flags:
    """Which components, smallest first, are larger than noise: past the `edge`, or between neighbours.

    One broad contrast, such as north and south, lifts the edge over real components. Neighbours still show
    them. But borders leak into innovations, and trends into steps between like neighbours: both must agree.
    """
    large = sample.eigenvalues > noise_edges(sample.ratio)[1]
    signals = large & (sample.eigenvalues > edge)
    if whitening is None or (large == signals).all():
        return signals
    steps = _steps(sample.rows, adjacency)
    if len(steps) < FEWEST_STEPS:
        return signals
    innovations, stepped = whitening.sample, sample_of(steps)
    local_edge = chance(innovations.rows, patterns).eigenvalue
    count = min(
        np.sum(innovations.eigenvalues > local_edge),
        np.sum(stepped.eigenvalues > _edges(stepped.rows**2 / (len(steps) - 1)).eigenvalue),
    )
    variances = innovations.eigenvalues @ (innovations.axes.T @ sample.axes) ** 2
    variances[~large | (whitening.component_rhos[::-1] > SMOOTHEST)] = 0
    # One real component may be spread over several axes, and counts once.
    places = (-variances).argsort().argsort()
    return signals | ((variances > local_edge) & (places < count))


def components_without_screen(complete: Floats, kept: Floats) -> int:
    """How many components all `complete` rows show, with wild cells drawn in to the spread of those `kept`.

    A screen cuts the long tails of small places in every variable, which ties the variables slightly.
    """
    sample = sample_of(((complete - kept.mean(axis=0)) / kept.std(axis=0)).clip(-WILD, WILD))
    return int(np.sum(sample.eigenvalues > _edges(sample.rows**2 / (len(complete) - 1)).eigenvalue))


def _steps(rows: Floats, adjacency: Adjacency) -> Floats:
    """The differences within disjoint pairs of neighbours that are each other's likest."""
    first, second = triu(adjacency.matrix + adjacency.matrix.T).nonzero()
    unlike = np.zeros(len(first))
    for column in rows.T.copy():
        unlike += (column[first] - column[second]) ** 2
    free, steps = np.ones(len(rows), dtype=bool), []
    links = np.column_stack([first, second])[unlike.argsort(kind="stable")]
    for _ in range(PAIRING_ROUNDS):
        links = links[free[links].all(axis=1)]
        best, places = np.full(len(rows), len(links)), np.arange(len(links))
        np.minimum.at(best, links.ravel(), places.repeat(2))
        pairs = links[(best[links] == places[:, None]).all(axis=1)]
        free[pairs] = False
        steps.append(rows[pairs[:, 0]] - rows[pairs[:, 1]])
    return np.vstack(steps)


def _energies(rows: Floats, patterns: Patterns) -> Floats:
    """Squared coefficients in the basis that fits best. Any other would understate what chance does."""
    means, details = patterns.split(rows)
    waves = max(((basis @ means) ** 2 for basis in patterns.waves), key=_pair_variance)
    # Regions would fit whichever variables drew them, so the others judge them, if they make a pair.
    regions = patterns.regions(means, guides=np.s_[::2]) ** 2
    judges = np.s_[:, 1::2] if rows.shape[1] > 3 else np.s_[:, :]
    broad = max(waves, regions, key=lambda energies: _pair_variance(energies[judges]))
    # Places themselves are the best basis when small ones are noisy.
    return max(np.vstack([broad, details**2]), rows**2, key=_pair_variance)


def _pair_variance(energies: Floats) -> float:
    """The variance of a correlation under random signs, summed over the pairs."""
    return float(np.sum(energies * (energies.sum(axis=1, keepdims=True) - energies)))


def _edges(energies: Floats) -> Chance:
    p, rng = energies.shape[1], np.random.default_rng(SEED)
    order = np.argsort(-energies.sum(axis=1), kind="stable")
    large, small = np.split(energies[order], [max(FEWEST_DRAWN, DRAWN_PER_VARIABLE * p)])
    sizes, spread = np.sqrt(large, dtype=np.float32), np.sqrt(small.T @ small)
    tail = int(np.clip(TAIL_TIMES_VARIABLES // p, 1, MOST_TAIL))
    draws, below = np.empty((ONE_IN * tail - 1, 2)), np.tri(p, k=-1)
    for draw in draws:
        flipped = np.copysign(sizes, rng.random(sizes.shape, np.float32) - 0.5)
        lower = below * (flipped.T @ flipped + spread * rng.standard_normal((p, p)))
        draw[:] = 1 + np.linalg.eigvalsh(lower)[-1], np.abs(lower).max()
    eigenvalue, correlation = np.sort(draws, axis=0)[-tail]
    return Chance(1 + MARGIN * (eigenvalue - 1), 1 - max(1 - correlation, 0) ** MARGIN)

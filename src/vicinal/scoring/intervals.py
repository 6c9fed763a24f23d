"""Intervals for ranks, from draws of the weights and of the places' true scores."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from vicinal.frames import Floats, Integers
from vicinal.robust.scale import midranks

# Each weight is multiplied by up to this, or divided, evenly on a log scale.
WEIGHT_FACTOR = 2.0
# Errors of one survey tend to push the parts the same way: half-way between independent and in step.
ERROR_CORRELATION = 0.5
FEWEST_DRAWS, MOST_DRAWS, RANKS_DRAWN = 199, 999, 10_000_000
# The least share of the scores' variance that is taken for real, so that noise still orders the draws.
LEAST_SIGNAL = 1e-3
# Sums that differ only by rounding are ties.
DECIMALS = 12


def weighted(scores: Floats, weights: Floats) -> Floats:
    return (scores @ weights).round(DECIMALS)


def rank_intervals(
    scores: Floats, errors: Floats, doubt: Floats, weights: Floats, confidence: float, seed: int
) -> tuple[Integers, Integers, Integers]:
    """The rank (1 is the highest score) and its interval, which holds the rank and all that tie with it.

    `scores` and their `errors` are (n, p), and `doubt` is the variance that gaps leave in each sum.
    """
    lowered = -weighted(scores, weights)
    ordered = np.sort(lowered)
    first, last = np.searchsorted(ordered, lowered, "left") + 1, np.searchsorted(ordered, lowered, "right")
    count = int(np.clip(RANKS_DRAWN // len(scores), FEWEST_DRAWS, MOST_DRAWS))
    tail = max(1, int((count + 1) * (1 - confidence) / 2 + 1e-9))
    draws = _drawn_ranks(scores, errors, doubt, weights, np.random.default_rng(seed))
    low, high = order_statistics(islice(draws, count), tail)
    return first, np.minimum(np.floor(low), first).astype(int), np.maximum(np.ceil(high), last).astype(int)


def order_statistics(draws: Iterator[np.ndarray], tail: int) -> tuple[np.ndarray, np.ndarray]:
    """Each place's `tail`-th least and greatest draw. Only the draws that may still be those are kept."""
    kept = np.stack(list(islice(draws, 2 * tail)), axis=1)
    kept.sort(axis=1)
    while batch := list(islice(draws, tail)):
        kept = np.column_stack([kept, *batch])
        kept.sort(axis=1)
        kept = np.hstack([kept[:, :tail], kept[:, -tail:]])
    return kept[:, tail - 1], kept[:, -tail]


def _drawn_ranks(
    scores: Floats, errors: Floats, doubt: Floats, weights: Floats, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Noisy scores are drawn nearer the middle (Laird and Louis 1989): luck is what put many at the ends."""
    noise = (1 - ERROR_CORRELATION) * errors**2 @ weights**2 + ERROR_CORRELATION * (errors @ weights) ** 2
    centre, reliability = _shrinkage(scores @ weights, noise)
    spread = np.sqrt(reliability * noise + doubt)
    while True:
        varied = weights * WEIGHT_FACTOR ** rng.uniform(-1, 1, len(weights))
        drawn = reliability * (weighted(scores, varied / varied.sum()) - centre)
        if spread.any():
            drawn += spread * rng.standard_normal(len(drawn))
        yield midranks(-drawn).astype(np.float32)


def _shrinkage(index: Floats, noise: Floats) -> tuple[float, Floats]:
    """The mean of the true scores, and the share of each place's distance from it that is real."""
    signal = total = max(float(index.var()), 10.0**-DECIMALS)
    # Fisher scoring for the variance of the true scores, as in Fay and Herriot's model.
    for _ in range(20):
        precision = 1 / (signal + noise)
        centre = float(np.average(index, weights=precision))
        excess = np.average((index - centre) ** 2 - noise, weights=precision**2)
        signal = max(float(excess), LEAST_SIGNAL * total)
    return centre, signal / (signal + noise)

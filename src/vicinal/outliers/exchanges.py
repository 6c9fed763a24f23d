"""Evidence that two misplaced units have each other's rows, as when two codes or names are confused."""

from dataclasses import dataclass

import numpy as np

from vicinal.frames import Flags, Floats, Integers
from vicinal.outliers.mixture import CERTAIN, LARGEST_SHARE
from vicinal.outliers.student import Student

# Partners are sought among this many of the likeliest misplaced units, which bounds the cost.
MOST_CANDIDATES = 400
SWEEPS = 30
LEAST_COUNT = 0.5
# Pairs whose log odds are below the first are dropped. The second keeps sums of odds precise.
LOG_ODDS_RANGE = (-9.0, 28.0)


@dataclass(frozen=True)
class Pairs:
    """m pairs of units, by position."""

    first: Integers
    second: Integers
    log_bayes_factor: Floats
    """Of each fitting the other's place, against each fitting its own."""


@dataclass(frozen=True)
class Exchanges:
    """For each of n units."""

    misplaced: Floats
    """The probability that it is misplaced, alone or in a pair."""
    partner: Integers
    """The likeliest unit to have its row."""
    exchanged: Floats
    """The probability of that exchange."""


def no_exchanges(misplaced: Floats) -> Exchanges:
    return Exchanges(misplaced, np.arange(len(misplaced)), np.zeros(len(misplaced)))


def candidate_pairs(
    scores: Floats,
    predicted: Floats,
    log_variance: Floats,
    law: Student,
    evidence: Floats,
    neighbours: Integers,
) -> Pairs:
    """Pairs of complete units, among those with most `evidence` (n,), that fit better when exchanged.

    Units that predict each other (`neighbours`) are no pair: any error of one shows, reversed, in the other.
    """
    complete = np.flatnonzero(~np.isnan(scores).any(axis=1))
    units = np.sort(complete[np.argsort(-evidence[complete], kind="stable")[:MOST_CANDIDATES]])
    rows, places = scores[units] @ law.whitener, predicted[units] @ law.whitener
    squared = (rows**2).sum(axis=1)[:, None] + (places**2).sum(axis=1) - 2 * rows @ places.T
    misfit = np.log1p(np.maximum(squared, 0) * np.exp(-log_variance[units]) / law.degrees)
    gain = (law.degrees + scores.shape[1]) / 2 * (misfit.diagonal() - misfit)

    slot = np.full(len(scores), -1)
    slot[units] = np.arange(len(units))
    near = slot[neighbours[units]]
    gain[np.nonzero(near >= 0)[0], near[near >= 0]] = -np.inf
    gain = gain + gain.T
    first, second = np.nonzero(np.triu(gain > 0, 1))
    return Pairs(units[first], units[second], gain[first, second])


def find_exchanges(
    pairs: Pairs, evidence: Floats, rival: Floats, misplaced: Floats, is_counted: Flags | bool = True
) -> Exchanges:
    """Revise the probabilities `misplaced` (n,) by belief propagation over the ways to pair units.

    `evidence` is each unit's log Bayes factor for being misplaced alone, and `rival` the log of the weight
    of its other explanations. The numbers of lone and of paired units are learnt along the way, by EM,
    from the units that are counted (n,).
    """
    n = len(evidence)
    alone = evidence - rival
    lone_count = paired_count = misplaced.sum(where=is_counted) / 2
    log_factor = pairs.log_bayes_factor - rival[pairs.first] - rival[pairs.second]
    # Odds are highest when every misplaced unit is paired.
    unpaired = np.logaddexp(0, alone - np.log(n))
    best_case = log_factor + np.log(LARGEST_SHARE / n) - unpaired[pairs.first] - unpaired[pairs.second]
    kept = best_case > LOG_ODDS_RANGE[0]
    # Each pair appears twice: row 0 is seen from its first unit, row 1 from its second.
    ends, log_factor = np.array([pairs.first[kept], pairs.second[kept]]), log_factor[kept]
    is_free, totals = np.ones(ends.shape), np.ones(n)
    units, slots = np.unique(ends, return_inverse=True)
    counted = np.broadcast_to(is_counted, n).astype(float)
    against = np.exp(-alone.clip(-CERTAIN, CERTAIN))
    for _ in range(SWEEPS):
        sound = max(n - lone_count - paired_count, (1 - LARGEST_SHARE) * n)
        # A fault must not raise its own prior odds, so it is taken off the count.
        lone_odds = np.clip(lone_count - 1, LEAST_COUNT, LARGEST_SHARE * n) / sound
        log_odds = log_factor + np.log(np.clip(paired_count - 2, LEAST_COUNT, LARGEST_SHARE * n) / sound**2)
        log_odds -= np.logaddexp(0, alone[units] + np.log(lone_odds))[slots].sum(axis=0)
        offers = np.exp(np.minimum(log_odds, LOG_ODDS_RANGE[1])) * is_free[::-1]
        totals[units] = 1 + np.bincount(slots.ravel(), offers.ravel())
        # Averaged with the last sweep's, or the messages swing to and fro.
        is_free = np.sqrt(is_free / np.maximum(totals[ends] - offers, 1))
        lone, paired = lone_odds / (lone_odds + against) / totals, 1 - 1 / totals
        lone_count, paired_count = (lone * counted).sum(), (paired * counted).sum()

    chances = np.tile((offers / totals[ends]).min(axis=0), 2)
    exchanged, partner = np.zeros(n), np.arange(n)
    np.maximum.at(exchanged, ends.ravel(), chances)
    is_best = chances == exchanged[ends.ravel()]
    partner[ends.ravel()[is_best]] = ends[::-1].ravel()[is_best]
    return Exchanges(np.minimum(lone + paired, 1), partner, exchanged)

"""From Bayes factors to probabilities, with the share of faulty units learnt from the map."""

import numpy as np
from scipy.special import expit, softmax

from vicinal.frames import Floats
from vicinal.robust.scale import median_and_mad

# Beforehand, a map may well have no fault of a kind, and a small map more so. That keeps clean maps clean.
MOST_CHANCE_OF_FAULTS = 0.5
CHANCE_PER_UNIT = 0.001
LARGEST_SHARE = 0.2
SHARES_TRIED = 32
STARTING_ODDS = 0.02
# Units with less evidence than this count as having none when the share is estimated.
NEGLIGIBLE = -7.0


def temperature(evidence: Floats) -> float:
    """What log Bayes factors (n,) must be multiplied by, 0 to 1, if those of sound units cannot be true.

    A true factor averages one over sound units, so if its logarithm is Gaussian the mean is minus half the
    variance. That fails where neighbours tell nothing, and in wide tables, where small misfits add up.
    """
    centre, scale = median_and_mad(evidence)
    return float(np.clip(-2 * centre / np.maximum(scale**2, np.finfo(float).eps), 0, 1))


def posteriors(first: Floats, second: Floats, allowance: Floats) -> tuple[Floats, Floats, Floats]:
    """The probabilities (n,) of two exclusive faults, from their log Bayes factors (n,) against no fault.

    The second must also beat no fault by its `allowance` (n,), on the same log scale. The third result is
    the log of the joint weight of the second fault and of none, against which the first is judged.
    """
    log_odds = np.log(STARTING_ODDS)
    for _ in range(2):
        other, other_log_odds = _posterior(second - np.logaddexp(allowance, log_odds + first))
        rival = np.logaddexp(0, other_log_odds + second)
        one, log_odds = _posterior(first - rival)
    return one, other, rival


def _posterior(evidence: Floats) -> tuple[Floats, float]:
    """Averaged over shares from 1/n up, evenly likely on a log scale. Also the log of the mean odds."""
    shares = np.geomspace(1 / len(evidence), LARGEST_SHARE, SHARES_TRIED)
    odds = shares / (1 - shares)
    matters = evidence > NEGLIGIBLE
    logits = np.log(odds)[:, None] + evidence[matters]
    log_likelihood = np.logaddexp(0, logits).sum(axis=1) + len(evidence) * np.log1p(-shares)
    chance = min(CHANCE_PER_UNIT * len(evidence), MOST_CHANCE_OF_FAULTS)
    belief = softmax(np.append(log_likelihood + np.log(chance / SHARES_TRIED), np.log1p(-chance)))[:-1]
    log_odds = float(np.log(belief @ odds + np.finfo(float).tiny))
    probability = expit(log_odds + evidence)
    probability[matters] = belief @ expit(logits)
    return probability, log_odds

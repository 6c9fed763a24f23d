"""From Bayes factors to probabilities."""

import numpy as np
from scipy.special import expit, logit, softmax

from vicinal.frames import Flags, Floats
from vicinal.robust.scale import median_and_mad

# Beforehand, a map may well have no fault of a kind, and a small map more so. That keeps clean maps clean.
MOST_CHANCE_OF_FAULTS = 0.5
CHANCE_PER_UNIT = 0.001
# Every real map has towns that look like rows from elsewhere. So that fault has fixed odds, of this many rows
# per map, unless a larger share gains more than this much log-likelihood per unit, or this much in all.
LONE_ROWS = 0.05
LEAST_GAIN = 0.01
ENOUGH_GAIN = 6.0
LARGEST_SHARE = 0.2
SHARES_TRIED = 32
STARTING_ODDS = 0.02
# Units with less evidence than this count as having none when the share is estimated.
NEGLIGIBLE = -7.0
# More evidence than this changes no probability, and its exponential would overflow.
CERTAIN = 600.0


def temperature(evidence: Floats) -> float:
    """What log Bayes factors (n,) must be multiplied by, 0 to 1, if those of sound units cannot be true.

    A true factor averages one over sound units, so if its logarithm is Gaussian the mean is minus half the
    variance. That fails where neighbours tell nothing, and in wide tables, where small misfits add up.
    """
    centre, scale = median_and_mad(evidence)
    return float(np.clip(-2 * centre / np.maximum(scale**2, np.finfo(float).eps), 0, 1))


def posteriors(
    first: Floats, second: Floats, allowance: Floats, is_wild: Flags
) -> tuple[Floats, Floats, Floats]:
    """The probabilities (n,) of two exclusive faults, from their log Bayes factors (n,) against no fault.

    The second must also beat no fault by its `allowance` (n,), on the same log scale. The third result is
    the log of the joint weight of the second fault and of none, against which the first is judged.
    Units that are wild (n,) for the whole map hold no row from elsewhere, and have no say in that share.
    """
    n, log_odds = len(first), np.log(STARTING_ODDS)
    prior = logit(min(CHANCE_PER_UNIT * n, MOST_CHANCE_OF_FAULTS))
    handicap = min(LEAST_GAIN * n, ENOUGH_GAIN)
    for _ in range(2):
        other, other_log_odds = _posterior(
            second - np.logaddexp(allowance, log_odds + first), prior, 0, np.zeros_like(is_wild)
        )
        rival = np.logaddexp(0, other_log_odds + second)
        one, log_odds = _posterior(first - rival, prior - handicap, LONE_ROWS, is_wild)
    return one, other, rival


def _posterior(evidence: Floats, prior: float, otherwise: float, is_ignored: Flags) -> tuple[Floats, float]:
    """Also the log of the mean odds.

    At log odds `prior`, the share of faults is from 1/n up, evenly likely on a log scale; else `otherwise`/n.
    """
    n = len(evidence)
    shares = np.append(np.geomspace(1 / n, LARGEST_SHARE, SHARES_TRIED), otherwise / n)
    priors = np.append(np.full(SHARES_TRIED, prior - np.log(SHARES_TRIED)), 0)
    odds = shares / (1 - shares)
    matters = evidence > NEGLIGIBLE
    factors = np.exp(np.minimum(evidence[matters], CERTAIN))
    counted = odds[:, None] * factors[~is_ignored[matters]]
    gains = np.log1p(counted, out=counted).sum(axis=1)
    belief = softmax(gains + n * np.log1p(-shares) + priors)
    log_odds = float(np.log(belief @ odds + np.finfo(float).tiny))
    probability = expit(log_odds + evidence)
    totals = odds[:, None] * factors
    totals += 1
    probability[matters] = np.minimum(factors * (belief * odds @ np.reciprocal(totals, out=totals)), 1)
    return probability, log_odds

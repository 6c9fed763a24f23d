"""From Bayes factors to probabilities, with the share of faulty units learnt from the map."""

import numpy as np
from scipy.special import expit, softmax

from vicinal.frames import Floats

# Beforehand, a map is as likely to have no fault of a kind as to have some. That keeps clean maps clean.
NO_FAULT = 0.5
LARGEST_SHARE = 0.2
SHARES_TRIED = 16
STARTING_ODDS = 0.02
# Units with less evidence than this count as having none when the share is estimated.
NEGLIGIBLE = -7.0


def posteriors(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """The probabilities (n,) of two exclusive faults, from their log Bayes factors (n,) against no fault."""
    log_odds = np.log(STARTING_ODDS)
    for _ in range(2):
        other, other_log_odds = _posterior(second - np.logaddexp(0, log_odds + first))
        one, log_odds = _posterior(first - np.logaddexp(0, other_log_odds + second))
    total = np.maximum(one + other, 1)
    return one / total, other / total


def _posterior(evidence: Floats) -> tuple[Floats, float]:
    """Averaged over shares from 1/n up, evenly likely on a log scale. Also the log of the mean odds."""
    shares = np.geomspace(1 / len(evidence), LARGEST_SHARE, SHARES_TRIED)
    odds = shares / (1 - shares)
    matters = evidence > NEGLIGIBLE
    logits = np.log(odds)[:, None] + evidence[matters]
    log_likelihood = np.logaddexp(0, logits).sum(axis=1) + len(evidence) * np.log1p(-shares)
    belief = softmax(np.append(log_likelihood + np.log((1 - NO_FAULT) / SHARES_TRIED), np.log(NO_FAULT)))[:-1]
    log_odds = float(np.log(belief @ odds + np.finfo(float).tiny))
    probability = expit(log_odds + evidence)
    probability[matters] = belief @ expit(logits)
    return probability, log_odds

"""What a transform adds to the rates of rare events. It depends on size, so it would tie unrelated rates."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import gammaln, softmax

from vicinal.data.dataset import Dataset
from vicinal.data.joint import Joint
from vicinal.frames import Floats

# Beyond this many expected events, the effect no longer changes.
MANY_EVENTS = 50
EVENTS = np.arange(2.0 * MANY_EVENTS)
KNOTS = 64


def without_size_effects(dataset: Dataset, joint: Joint) -> pd.DataFrame:
    """The joint coordinates, less what a place's size alone is expected to add to them."""
    effects = np.zeros((len(dataset.ids), len(joint.transforms)))
    for effect, (name, transform) in zip(effects.T, joint.transforms.items(), strict=True):
        rates, sizes = dataset.values[name].to_numpy(float), dataset.bases.get(name, dataset.population)
        if sizes is not None and np.nanmin(rates) == 0:
            effect[:] = _effect(rates, sizes.to_numpy(float), transform)
    return joint.values - effects @ joint.loadings


def _effect(rates: Floats, sizes: Floats, transform: Any) -> Floats | float:
    known = np.flatnonzero((sizes > 0) & ~np.isnan(rates))
    amounts = rates[known] * sizes[known]
    if not amounts.any():
        return 0.0
    # Where some places have no event, others have one. For what is no count, this step is tiny.
    step = amounts[amounts > 0].min()
    expected = sizes * amounts.sum() / sizes[known].sum() / step
    few = known[expected[known] < MANY_EVENTS]
    if not len(few):
        return 0.0
    few = few[expected[few].argsort(kind="stable")]
    spaced = np.geomspace(expected[few[0]], expected[few[-1]], KNOTS)
    knots = few[np.unique(np.searchsorted(expected[few], spaced).clip(max=len(few) - 1))]
    # The odds of each count against the one before: binomial for a share, else Poisson.
    mean, trials = expected[knots, None], getattr(transform, "whole", np.inf) * sizes[knots, None] / step
    with np.errstate(divide="ignore", invalid="ignore"):
        odds = np.log(mean * np.maximum(1 - (EVENTS - 1) / trials, 0) / (1 - mean / trials))
        outcomes = np.transpose([transform.forward(count * step / sizes[knots], knots) for count in EVENTS])
    chances = softmax(odds.cumsum(axis=1) - gammaln(EVENTS + 1), axis=1)
    means = np.nansum(chances * outcomes, axis=1)
    return np.nan_to_num(
        np.interp(np.log(np.fmax(expected, spaced[0])), np.log(mean[:, 0]), means - means[-1])
    )

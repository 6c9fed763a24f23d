"""The indicators on which a place differs from its similar places."""

from collections.abc import Hashable, Iterator

import numpy as np
import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.data.joint import Joint
from vicinal.frames import Floats, Integers
from vicinal.robust.scale import standardise

MOST_DIFFERENCES = 3
# In robust standard deviations of the transformed indicator, and in standard errors of the place's value.
LEAST_GAP = 0.5
LEAST_ERRORS = 3


def widest_gaps(dataset: Dataset, joint: Joint, similar: Integers) -> Integers:
    """For each pair in `similar` (n, k), a position in `joint.transforms`; -1 if all are equal."""
    widest, found = np.zeros(similar.shape), np.full(similar.shape, -1)
    for position, (_, _, standard) in enumerate(_indicators(dataset, joint)):
        gaps = np.abs(standard[:, None] - standard[similar])
        wider = (gaps > widest) & (similar >= 0)
        np.copyto(widest, gaps, where=wider)
        np.copyto(found, position, where=wider)
    return found


def differences(dataset: Dataset, joint: Joint, similar: Integers) -> pd.DataFrame:
    """Where a place lies beyond all its `similar` (n, k), well away from their median and not by chance."""
    places, censored, parts = np.flatnonzero(similar[:, 0] >= 0), dataset.censored, []
    others = similar[places].T.copy()
    for position, (name, values, standard) in enumerate(_indicators(dataset, joint)):
        own, theirs = values[places], values[others]
        beyond = (own > theirs.max(axis=0)) | (own < theirs.min(axis=0))
        at = places[beyond & ~censored[name].to_numpy(bool)[places]]
        usual = np.median(values[similar[at]], axis=1)
        gap = standard[at] - np.median(standard[similar[at]], axis=1)
        # A half count can put a small place's zero above a large place's low share.
        clear = gap * np.sign(values[at] - usual) >= LEAST_GAP
        clear &= np.abs(values[at] - usual) > LEAST_ERRORS * _errors(dataset, joint, name, at, usual)
        found = {"id": at, "variable": position, "value": values[at], "similar_value": usual, "gap": gap}
        parts.append(pd.DataFrame(found)[clear])
    table = pd.concat(parts)
    table = table.iloc[np.lexsort((-table["gap"].abs(), table["id"]))]
    table.insert(2, "order", table.groupby("id").cumcount().to_numpy() + 1)
    table = table[table["order"] <= MOST_DIFFERENCES].reset_index(drop=True)
    return table.assign(id=dataset.ids[table["id"]], variable=names_of(joint)[table["variable"]])


def names_of(joint: Joint) -> pd.Index:
    """The indicators in use, and last "" for the position -1."""
    return pd.Index([*joint.transforms, ""], tupleize_cols=False)


def _indicators(dataset: Dataset, joint: Joint) -> Iterator[tuple[Hashable, Floats, Floats]]:
    """Each one's name, values, and transformed and standardised values."""
    counts = joint.values.notna().any(axis=1).to_numpy()
    for name, transform in joint.transforms.items():
        values = np.where(counts, dataset.values[name], np.nan)
        yield name, values, standardise(transform.forward(values))


def _errors(dataset: Dataset, joint: Joint, name: Hashable, at: Integers, usual: Floats) -> Floats:
    """The standard errors of the places `at`: as published, or of a count at the noisier of the two rates."""
    errors = np.zeros(len(at))
    if counted := joint.counted.get(name):
        rates = np.array([dataset.values[name].to_numpy()[at], usual]) / counted.scale
        variances = np.abs(rates * (1 - rates) if counted.is_share else rates).max(axis=0)
        with np.errstate(divide="ignore", invalid="ignore"):
            errors = abs(counted.scale) * np.sqrt(variances / counted.bases[at])
    return np.fmax(errors, dataset.errors[name].to_numpy()[at]) if name in dataset.errors else errors

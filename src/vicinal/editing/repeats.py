"""Rows that repeat last time's figures, where chance makes that implausible."""

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter, uniform_filter1d
from scipy.special import expit

from vicinal.data.codes import Fault
from vicinal.data.dataset import Dataset
from vicinal.editing.mending import (
    FEWEST_PLACES,
    PROBABLE,
    aligned_before,
    bases_of,
    gathered,
    periods_up_to,
    quantile,
    suspect_rows,
    with_values,
)
from vicinal.frames import Flags, Floats

# The odds that a given row is stale, that a part of it is, and that a table has a stale block.
ROW, PART, BLOCK = np.log([2e-3, 1e-4, 0.02])
# When more of a column stays than this, staying is what the column does.
STICKY = 0.2
LEAST_CHANCE = 1e-6
WINDOW = 101
SMALLEST_BLOCK = 3
FAINT = 0.01


def find_copied_rows(dataset: Dataset, before: pd.DataFrame | None) -> tuple[pd.DataFrame, Dataset]:
    """A row for each place that may be stale, and the dataset with the probable ones moved as others did."""
    values, past = dataset.values.to_numpy(float), aligned_before(dataset, before)
    if before is None or not (np.abs(values - past) > 0).any():
        return gathered(dataset, []), dataset
    surprise, moved, stale = _surprises(dataset, before, past)
    # A table's columns stand together, so its part of a row is a run of them in which nothing moved.
    sums, terms = (_since_last(it, moved) for it in (surprise, surprise > 1))
    parts = sums / np.maximum(terms, 1) ** 0.25
    whole, evidence = ~moved.any(axis=1), parts.max(axis=1)
    probability = expit(
        evidence
        + np.where(whole & ~(np.abs(values - past) > 1e-9).any(axis=1), ROW, PART - np.log(values.shape[1]))
    )
    group = np.full(len(values), "", object)
    for label, members, choices in _blocks(dataset, whole & (evidence > 0), np.asarray(~whole)):
        together = expit(evidence[members].sum() / len(members) ** 0.25 + BLOCK - np.log(choices))
        if together >= PROBABLE and not any(group[members]):
            group[members], probability[members] = f"copy: {label}", max(together, probability[members].min())

    runs = np.cumsum(moved, axis=1)
    copied = (runs == runs[np.arange(len(runs)), parts.argmax(axis=1), None]) & (surprise > 0)
    expected = stale * np.nan_to_num(quantile(values / np.where(stale == 0, np.nan, stale)), nan=1)
    at = np.flatnonzero(copied.any(axis=1) & (whole | (probability >= FAINT)))
    telling = (surprise * copied)[at].argmax(axis=1)
    about = {"variable": dataset.values.columns[telling], "group": group[at], "probability": probability[at]}
    figures = {"value": values[at, telling], "expected": expected[at, telling], "suggested_value": np.nan}
    rows = gathered(dataset, [suspect_rows(dataset, at, Fault.COPIED_ROW, **about, **figures)])
    mended = np.where(copied & (probability >= PROBABLE)[:, None], expected, values)
    return rows.sort_values("group", kind="stable", ignore_index=True), with_values(dataset, mended)


def _surprises(dataset: Dataset, before: pd.DataFrame, past: Floats) -> tuple[Floats, Flags, Floats]:
    """By cell: minus the log chance of what stayed, whether it moved, and the value that a copy gives."""
    values, bases = dataset.values.to_numpy(float), bases_of(dataset)
    earlier = periods_up_to(dataset, before)
    old_bases = bases_of(earlier[-1]) if earlier else pd.DataFrame()
    people = before.reindex(index=dataset.ids, columns=["population"]).to_numpy(float)[:, 0]
    surprise, stayed, stale = np.zeros(values.shape), _same(values, past), past.copy()
    weighed = [values[:, at] for at, name in enumerate(dataset.values.columns) if name in dataset.totals]
    for at, name in enumerate(dataset.values.columns):
        now, old = values[:, at], past[:, at]
        chance = _chance(now, old)
        if name in bases:
            base = bases[name].to_numpy(float)
            is_people = (
                dataset.population is not None and _same(base, dataset.population.to_numpy()).mean() > 0.9
            )
            old_base = old_bases[name].to_numpy(float) if name in old_bases else people if is_people else base
            scale = dataset.variables["scale"].iloc[at]
            count, old_count = now * base / scale, old * old_base / scale
            of_count = _chance(count, old_count)
            # Small counts and bases repeat, however many digits their ratio has. A base is evidence once.
            again = _same(base, old_base) & np.any([_same(base, it) for it in weighed], axis=0)
            by_parts = _chance(count, old_count, (now - old) * base / scale)
            chance = np.maximum(chance, by_parts * np.where(again, 1, _chance(base, old_base)))
            weighed.append(base)
            only_count = _same(count, old_count) & ~stayed[:, at]
            chance[only_count], stale[only_count, at] = of_count[only_count], now[only_count]
            stayed[:, at] |= only_count
        surprise[:, at] = np.where(stayed[:, at], -np.log(chance), 0)
    return surprise, np.isfinite(values - past) & ~stayed, stale


def _same(now: Floats, old: Floats) -> Flags:
    return np.isclose(now, old, rtol=1e-11, atol=0)


def _chance(now: Floats, old: Floats, moves: Floats | None = None) -> Floats:
    """That of each figure staying as it was, from its rounding and the moves of figures of its size."""
    chance = np.ones(len(now))
    known = np.flatnonzero(np.isfinite(now - old) & (old != 0))
    same = _same(now[known], old[known])
    if len(known) < FEWEST_PLACES or same.mean() > 1 - STICKY:
        return chance
    by_size = np.argsort(np.abs(old[known]), kind="stable")
    known, same = known[by_size], same[by_size]
    window = min(WINDOW, len(known))
    move = median_filter(np.abs(now - old if moves is None else moves)[known], window, mode="mirror")
    step = _rounding(old[known])
    rounded = step / np.maximum(3 * move, step) if step else 0
    share = np.maximum(uniform_filter1d(same.astype(float), window, mode="mirror"), same.mean())
    # A value that many places have, such as a ceiling or a legal rate, holds them.
    _, value, ties = np.unique(old[known], return_inverse=True, return_counts=True)
    held = (np.bincount(value, same)[value] - same) / (ties[value] + 1)
    sticky = np.maximum(np.where(share > STICKY, share, 0), held)
    chance[known] = np.clip(np.maximum(rounded, sticky), LEAST_CHANCE, 1)
    return chance


def _rounding(figures: Floats) -> float:
    """The largest step of which nine in ten figures are multiples, or 0."""
    for step in np.outer(10.0 ** np.arange(6, -7, -1), [5, 1]).ravel():
        steps = np.abs(figures) / step
        if ((np.abs(steps - np.round(steps)) < 1e-4) & (steps > 0.5)).mean() > 0.9:
            return float(step)
    return 0


def _since_last(terms: Floats | Flags, breaks: Flags) -> Floats:
    """Running sums along each row, which start again at each break."""
    sums = np.cumsum(terms, axis=1, dtype=float)
    return sums - np.maximum.accumulate(np.where(breaks, sums, 0), axis=1)


def _blocks(dataset: Dataset, stayed: Flags, moved: Flags) -> list[tuple[str, np.ndarray, int]]:
    """The regions and runs of codes in which nothing moved, each with the number of its like."""
    regions, names = pd.factorize(dataset.places["region"].fillna(""))
    found = [
        (str(names[it]), np.flatnonzero(stayed & (regions == it)), len(names))
        for it in np.flatnonzero((np.bincount(regions, moved) == 0) & (names != ""))
    ]
    at = np.flatnonzero(stayed)
    for run in np.split(at, np.flatnonzero(np.diff(np.cumsum(moved)[at])) + 1) if len(at) else ():
        found.append((f"{dataset.ids[run[0]]} to {dataset.ids[run[-1]]}", run, len(moved) * len(run)))
    return [it for it in found if len(it[1]) >= SMALLEST_BLOCK]

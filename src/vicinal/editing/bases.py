"""Populations and bases that are off by a factor. All figures here are in decades."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from vicinal.data.codes import Fault, Flag
from vicinal.data.dataset import Dataset
from vicinal.editing.mending import (
    FEWEST_PLACES,
    NEIGHBOURS,
    PROBABLE,
    aligned,
    aligned_before,
    bases_of,
    decades,
    gain,
    gathered,
    logsumexp,
    loss,
    periods_up_to,
    pooled,
    quantile,
    spread,
    suspect_rows,
    with_values,
)
from vicinal.frames import Floats, Integers
from vicinal.weights.nearest import nearest

STEPS = np.array([1.0, -1, 2, -2, 3, -3])
# The odds that a base is off by each step, and last by any other factor.
PRIOR = np.log(2e-4 * np.array([0.25, 0.25, 0.05, 0.05, 0.05, 0.05, 0.3]))
# The odds that a figure over it is wrong instead, and of a fault that was published against a new one.
SLIP, PUBLISHED = np.log([2e-4, 0.1])
# How often a place's territory changes unannounced, and the mean size of that and of a wrong factor.
MERGER, MERGER_SIZE, FACTOR_SIZE = 2e-3, 0.2, 0.5
SMALLEST_STEP, SMALLEST_CHANGE = np.log10([4, 1.5])
LEAST_SCALE, LEAST_CHANGE_SCALE = 0.03, 0.01
# The cost of choosing a factor to fit: the width of its likelihood over that of its prior.
FITTED = np.log(0.02)
FAINT = 0.01


class Base(NamedTuple):
    name: str
    now: Floats
    before: Floats
    older: Floats


def find_wrong_bases(
    dataset: Dataset, points: pd.DataFrame | Floats, before: pd.DataFrame | None
) -> tuple[pd.DataFrame, Dataset]:
    """A row for each doubtful base, and the dataset with the probable ones and their rates put right."""
    bases = _distinct_bases(dataset, before)
    if not bases or len(dataset.ids) < FEWEST_PLACES:
        return gathered(dataset, []), dataset
    near, past = nearest(np.asarray(points), NEIGHBOURS)[0], aligned_before(dataset, before)
    redrawn = (dataset.flagged(Flag.BREAK) | dataset.flagged(Flag.OTHER_DEFINITION)).any(axis=1).to_numpy()
    judged = [_judged(base, *_witnesses(dataset, past, base, bases), near, redrawn) for base in bases]
    likeliest, found = np.argmax([probability for probability, _ in judged], axis=0), []
    for which, (base, (probability, step)) in enumerate(zip(bases, judged, strict=True)):
        at = np.flatnonzero((likeliest == which) & (probability >= FAINT))
        right = base.now / 10**step
        about = {"variable": base.name, "group": "", "probability": probability[at]}
        suggested = np.where(np.isin(step, STEPS), right, np.nan)
        figures = {"value": base.now[at], "expected": right[at], "suggested_value": suggested[at]}
        found.append(suspect_rows(dataset, at, Fault.WRONG_BASE, **about, **figures))
        dataset = rebased(
            dataset, base.now, np.where((likeliest == which) & (probability >= PROBABLE), step, 0)
        )
    return gathered(dataset, found), dataset


def _is(figures: pd.Series | Floats, base: Floats) -> bool:
    figures = np.asarray(figures, float)
    known = np.isfinite(figures)
    return bool(known.any() and np.allclose(figures[known], base[known], rtol=1e-9))


def _distinct_bases(dataset: Dataset, before: pd.DataFrame | None) -> list[Base]:
    def column(frame: pd.DataFrame | None, name: object) -> Floats:
        return aligned(dataset, frame, [name])[:, 0]

    last, older = [*periods_up_to(dataset, before)[::-1], None, None][:2]
    found = []
    if dataset.population is not None:
        people = (column(it, "population") for it in (before, older and older.table()))
        found.append(Base("population", dataset.population.to_numpy(float), *people))
    for name, figures in bases_of(dataset).items():
        if not any(_is(figures, it.now) for it in found):
            label = dataset.variables.get("per", {}).get(name) or f"base of {name}"
            history = (column(it and bases_of(it), name) for it in (last, older))
            found.append(Base(label, figures.to_numpy(float), *history))
    return found


def _witnesses(dataset: Dataset, past: Floats, base: Base, bases: list[Base]) -> tuple[Floats, Floats]:
    """Now and before: the rates over the base, and the totals and other bases divided by it."""
    values, names, under = dataset.values.to_numpy(float), dataset.values.columns, bases_of(dataset)
    rates = [at for at, name in enumerate(names) if name in under and _is(under[name], base.now)]
    totals = [(values[:, at], past[:, at]) for at, name in enumerate(names) if name in dataset.totals]
    amounts = [it for it in totals + [(it.now, it.before) for it in bases] if not _is(it[0], base.now)]
    now, old = (
        np.column_stack([decades(table[:, rates]), *(decades(it[side]) - decades(size) for it in amounts)])
        for side, (table, size) in enumerate([(values, base.now), (past, base.before)])
    )
    return now, old


def _judged(
    base: Base, now: Floats, old: Floats, near: Integers, redrawn: np.ndarray
) -> tuple[Floats, Floats]:
    """For each place, the probability that the base is wrong, and its likeliest step."""
    size, old_size = decades(base.now), decades(base.before)
    # Counts of a few people are unsteady.
    noise = np.log10(np.e) / np.sqrt(np.fmax(np.fmax(base.now, base.before), 1))[:, None]
    change = np.where(redrawn, np.nan, _centred(size - old_size))
    local = _local(now, near)
    implied = -quantile(local, axis=1) if now.shape[1] else np.full(len(size), np.nan)
    jumped = np.abs(change) > SMALLEST_CHANGE
    other = np.where(jumped, change, np.where(np.abs(implied) > SMALLEST_STEP, implied, np.nan))
    steps = np.column_stack([np.tile(STEPS, (len(size), 1)), other])

    def votes(residuals: Floats, least: float, steps: Floats) -> Floats:
        scale = np.hypot(spread(residuals, least), noise)
        return np.stack([gain(residuals, -step[:, None], scale) for step in steps.T], axis=1)

    def own(size: Floats, steps: Floats) -> Floats:
        return np.nan_to_num(votes(_local(size[:, None], near), 0.1, -steps)[:, :, 0])

    rates = votes(local, LEAST_SCALE, steps)
    level = own(size, steps) + pooled(rates)
    # Without a jump, one odd rate is better explained by a slip in that rate.
    slip = np.logaddexp(0, SLIP + np.nan_to_num(rates).max(axis=(1, 2), initial=0))
    fitted = np.append(np.zeros(len(STEPS)), FITTED)
    wrong = PRIOR + fitted + level - slip[:, None] + np.where(np.isfinite(change), PUBLISHED, 0)[:, None]
    sound = np.zeros(len(size))
    if jumped.any():
        scale = np.hypot(spread(change, LEAST_CHANGE_SCALE), noise)
        densities = np.log(0.375 / scale) - loss((change[:, None] - np.append(0, STEPS)) / scale)
        merger, factor = (-np.abs(change) / it - np.log(2 * it) for it in (MERGER_SIZE, FACTOR_SIZE))
        real = np.logaddexp(densities[jumped, 0], np.log(MERGER) + merger[jumped])
        moves = pooled(votes(_centred(now - old), LEAST_CHANGE_SCALE, steps))
        jump = (PRIOR + np.column_stack([densities[:, 1:], factor]) + moves)[jumped] - real[:, None]
        # Either side may be the wrong one. The map, and the period before last, tell which.
        then = own(old_size, -steps) + pooled(votes(_local(old, near), LEAST_SCALE, -steps))
        back = np.nan_to_num(gain(_centred(size - decades(base.older)), change, scale[:, 0]))
        side = (level - then - PUBLISHED + back[:, None])[jumped]
        wrong[jumped] = jump - np.logaddexp(0, -side)
        sound[jumped] = np.logaddexp(0, logsumexp(jump - np.logaddexp(0, side), axis=1))
    wrong[np.isnan(steps)] = -np.inf
    probability = np.where(np.isfinite(size), expit(logsumexp(wrong, axis=1) - sound), 0)
    return probability, steps[np.arange(len(size)), wrong.argmax(axis=1)]


def _centred(figures: Floats) -> Floats:
    return figures - quantile(figures)


def _local(figures: Floats, near: Integers) -> Floats:
    return figures - quantile(figures[near], axis=1)


def rebased(dataset: Dataset, base: Floats, step: Floats) -> Dataset:
    """The dataset with the base `step` decades smaller, and the rates over it formed again."""
    if not step.any():
        return dataset
    factor, under = 10**step, bases_of(dataset)
    values = dataset.values.to_numpy(float, copy=True)
    rates = [name for name in under if _is(under[name], base)]
    for at, name in enumerate(dataset.values.columns):
        values[:, at] *= factor if name in rates else 1 / factor if _is(values[:, at], base) else 1

    def divided(frame: pd.DataFrame) -> pd.DataFrame:
        return frame / np.where(frame.columns.isin(rates), factor[:, None], 1)

    people, lower = dataset.population, dataset.denominators
    if people is not None and _is(people, base):
        people = people / factor
    lower = None if lower is None else divided(lower)
    return with_values(
        replace(dataset, population=people, bases=divided(dataset.bases), denominators=lower), values
    )

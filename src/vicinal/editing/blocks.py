"""Faults that cover a block of places: a column in another unit, and rows shifted by one."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from vicinal.data.codes import Fault
from vicinal.data.dataset import Dataset
from vicinal.editing.bases import rebased
from vicinal.editing.block_candidates import Block, Candidates
from vicinal.editing.block_shifts import RowModel, Shift, likeliest_shift, normal_scores
from vicinal.editing.block_units import PUBLISHED, WrongUnit, general_step, wrong_unit
from vicinal.editing.mending import (
    FEWEST_PLACES,
    NEIGHBOURS,
    PROBABLE,
    aligned,
    aligned_before,
    decades,
    gathered,
    periods_up_to,
    quantile,
    suspect_rows,
    with_values,
)
from vicinal.frames import Floats, Integers
from vicinal.weights.nearest import nearest

MOST_BLOCKS = 12
# The decades by which the places of two provinces may really differ in size.
REAL_SIZES = 2
# The least probability of a block in another unit that is listed, and that of the likeliest shift.
FAINT = 0.02


def find_blocks(
    dataset: Dataset,
    points: pd.DataFrame | Floats,
    groups: pd.Series | None = None,
    order: pd.Series | None = None,
    before: pd.DataFrame | None = None,
) -> tuple[pd.DataFrame, Dataset]:
    """A row for each member of each block, and the dataset with the probable blocks undone."""
    if len(dataset.ids) < FEWEST_PLACES:
        return gathered(dataset, []), dataset
    near, distances = nearest(np.asarray(points), NEIGHBOURS)
    candidates = Candidates.of(dataset, groups, order)
    heads, dataset = _wrong_populations(dataset, before, near, candidates)
    units, dataset = _wrong_units(dataset, before, near, candidates)
    shifts, dataset = _shifts(dataset, before, near, distances[:, :4].mean(axis=1), candidates)
    rows = gathered(dataset, heads + units + shifts)
    # Several columns of one block are one finding.
    rows["probability"] = rows.groupby("group")["probability"].transform("max")
    return rows.sort_values("group", kind="stable", ignore_index=True), dataset


def _people(dataset: Dataset) -> Floats:
    unknown = np.full(len(dataset.ids), np.nan)
    return unknown if dataset.population is None else dataset.population.to_numpy(float)


def _people_before(dataset: Dataset, before: pd.DataFrame | None) -> Floats:
    return aligned(dataset, before, ["population"])[:, 0]


def _wrong_populations(
    dataset: Dataset, before: pd.DataFrame | None, near: Integers, candidates: Candidates
) -> tuple[list[pd.DataFrame], Dataset]:
    """A block's populations in another unit. They come first, since every rate over them is off too."""
    people, past = _people(dataset), decades(_people_before(dataset, before))
    unit = wrong_unit(decades(people), past, near, candidates)
    if unit is None or unit.probability < PROBABLE:
        return [], dataset
    members = np.sort(unit.block.members[people[unit.block.members] > 0])
    has_moved = abs(quantile((decades(people) - past)[members])) > abs(unit.step) / 2
    if abs(unit.step) <= REAL_SIZES and not has_moved:
        return [], dataset
    right, step = people[members] / 10**unit.step, np.zeros(len(people))
    step[members] = unit.step
    about = {"variable": "population", "group": f"unit: {unit.block.label}", "probability": unit.probability}
    figures = {"value": people[members], "expected": right, "suggested_value": right}
    return [suspect_rows(dataset, members, Fault.WRONG_UNIT, **about, **figures)], rebased(
        dataset, people, step
    )


def _wrong_units(
    dataset: Dataset, before: pd.DataFrame | None, near: Integers, candidates: Candidates
) -> tuple[list[pd.DataFrame], Dataset]:
    values, past = dataset.values.to_numpy(float, copy=True), decades(aligned_before(dataset, before))
    earlier = periods_up_to(dataset, before)
    older = decades(aligned_before(dataset, earlier[-2].values if len(earlier) > 1 else None))
    everywhere, people = Block(np.arange(len(values)), "all places", 0), decades(_people(dataset))
    found = []
    for at, name in enumerate(dataset.values.columns):
        column = values[:, at]
        # A total is judged per head.
        size = people if name in dataset.totals and dataset.population is not None else 0
        for _ in range(MOST_BLOCKS):
            now = decades(column)
            unit: WrongUnit | None = WrongUnit(everywhere, *general_step(now, past[:, at], older[:, at]), 0)
            if unit is None or unit.probability < PROBABLE:
                unit = wrong_unit(now - size, past[:, at] - size, near, candidates)
            if unit is None or unit.probability < FAINT:
                break
            members = np.sort(unit.block.members[np.isfinite(now[unit.block.members])])
            right = column[members] / 10**unit.step
            about = {"variable": name, "group": f"unit: {unit.block.label}", "probability": unit.probability}
            figures = {"value": column[members], "expected": right, "suggested_value": right}
            found.append(suspect_rows(dataset, members, Fault.WRONG_UNIT, **about, **figures))
            if unit.probability < PROBABLE:
                break
            column[members] = right
    return found, with_values(dataset, values)


def _shifts(
    dataset: Dataset, before: pd.DataFrame | None, near: Integers, spacing: Floats, candidates: Candidates
) -> tuple[list[pd.DataFrame], Dataset]:
    past = aligned_before(dataset, before)
    found: list[pd.DataFrame] = []
    taken = np.zeros(len(dataset.ids), bool)
    for _ in range(MOST_BLOCKS):
        shift, with_people = _likeliest(dataset, past, near, spacing, candidates)
        if shift is None or taken[shift.block.members].any():
            break
        members, probability = shift.block.members, max(expit(shift.log_odds), FAINT)
        values, sources = dataset.values.to_numpy(float), shift.sources(len(taken))
        if found and probability < PROBABLE:
            break
        scores = np.nan_to_num(normal_scores(values))
        listed = np.sort(members)
        telling = (np.abs(scores - scores[sources]) + 100 * np.isfinite(values))[listed].argmax(axis=1)
        right = values[sources[listed], telling]
        about = {"group": f"shift: {shift.block.label}", "probability": probability}
        # The figures of the last member may have been pushed off the block.
        suggested = np.where(listed == members[-1], np.nan, right)
        figures = {"value": values[listed, telling], "expected": right, "suggested_value": suggested}
        names = dataset.values.columns[telling]
        found.append(suspect_rows(dataset, listed, Fault.SHIFTED_ROWS, variable=names, **about, **figures))
        if probability < PROBABLE:
            break
        taken[members] = True
        dataset = _unshifted(dataset, before, shift, with_people)
    return found, dataset


def _likeliest(
    dataset: Dataset, past: Floats, near: Integers, spacing: Floats, candidates: Candidates
) -> tuple[Shift | None, bool]:
    """The likeliest shift, and whether the population moved with it."""
    values = dataset.values.to_numpy(float)
    scores, traits = normal_scores(values), normal_scores(np.column_stack([spacing, _people(dataset)]))
    if not np.isfinite(values).any():
        return None, False
    models = [(RowModel(scores, near, traits), False)]
    if dataset.population is not None:
        models.append((RowModel(np.column_stack([scores, traits[:, 1]]), near, traits[:, :1]), True))
    found = [(it, moved) for model, moved in models if (it := likeliest_shift(model, candidates))]
    if (np.abs(values - past) > 0).any():
        old = normal_scores(past)
        dated = RowModel(scores, near, traits, old)
        # A shift that the past speaks against was either there last time too, or is none.
        found = [(it._replace(log_odds=it.log_odds + PUBLISHED), moved) for it, moved in found]
        if shift := likeliest_shift(dated, candidates):
            sources = shift.sources(len(values))
            now, moved = max((model.evidence(sources), moved) for model, moved in models)
            then = RowModel(old, near, traits).evidence(np.argsort(sources)) + PUBLISHED
            log_odds = -np.logaddexp(-shift.log_odds, then - now)
            if log_odds > 0:
                return shift._replace(log_odds=log_odds), moved
            found.append((shift._replace(log_odds=log_odds), moved))
    return max(found, key=lambda it: it[0].log_odds, default=(None, False))


def _unshifted(dataset: Dataset, before: pd.DataFrame | None, shift: Shift, with_people: bool) -> Dataset:
    """Populations and bases may come from other tables: each goes back only if it then fits better."""
    members, sources = shift.block.members, shift.sources(len(dataset.ids))

    def restored(figures: pd.Series, like: Floats, otherwise: bool) -> pd.Series:
        own = figures.to_numpy(float)
        gaps = [(decades(it) - decades(like))[members] for it in (own, own[sources])]
        stays, moves = (quantile(np.abs(it - quantile(it))) for it in gaps)
        if not (otherwise if np.isnan(stays - moves) else moves < stays):
            return figures
        return pd.Series(own[sources], dataset.ids, name=figures.name).mask(dataset.ids == lost)

    lost = dataset.ids[members[-1]]
    if dataset.population is not None:
        people = restored(dataset.population, _people_before(dataset, before), with_people)
        dataset = replace(dataset, population=people)
    bases, lower = (
        it if it is None or it.empty else it.apply(restored, args=(_people(dataset), True))
        for it in (dataset.bases, dataset.denominators)
    )
    values, errors, flags = (
        it.iloc[sources].set_axis(dataset.ids) for it in (dataset.values, dataset.errors, dataset.flags)
    )
    values.loc[lost] = np.nan
    dataset = replace(dataset, bases=bases, denominators=lower, errors=errors, flags=flags)
    return with_values(dataset, values.to_numpy(float))

"""All findings about a delivery, in the order in which to check them."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from vicinal.data.codes import Fault, Flag
from vicinal.data.dataset import Dataset
from vicinal.data.thresholds import PROBABLE_ERROR
from vicinal.dependence.estimates import estimates_in
from vicinal.editing.bases import find_wrong_bases
from vicinal.editing.blocks import find_blocks
from vicinal.editing.cells import judge_cells
from vicinal.editing.mending import NUMBERS, PROBABLE, TEXTS, aligned_before, bases_of, compact, gathered
from vicinal.editing.repeats import find_copied_rows
from vicinal.editing.sheet import Sheet, can_be_judged
from vicinal.frames import Flags, Floats
from vicinal.robust.blas import one_blas_thread

COLUMNS = ["id", *TEXTS, *NUMBERS, "impact"]
MOST_EARLIER = 5
# Below this probability, only a place's likeliest cell has a row.
FAINT = 0.01
# The share of cells with a fault, before any figure is seen.
WRONG_CELLS = 0.005


@one_blas_thread()
def find_suspects(
    dataset: Dataset,
    points: pd.DataFrame,
    *,
    groups: pd.Series | None = None,
    previous: Mapping[str, pd.DataFrame] | None = None,
    broken: pd.DataFrame | None = None,
    order: pd.Series | None = None,
    threshold: float = 0.5,
    every_period: bool = False,
) -> pd.DataFrame:
    """The rows of suspects.csv, without `decision`.

    `previous` has the last release's figures by period, `broken` the rows of broken_rules.csv, and `order`
    each place's row number in its file. Earlier periods are judged where they differ from `previous`, or
    whole with `every_period`.
    """
    previous, points = previous or {}, points.loc[dataset.ids]
    periods = [replace(it, earlier=dataset.earlier[:at]) for at, it in enumerate(dataset.earlier)] + [dataset]
    found = []
    for period in periods:
        released = previous.get(period.period)
        is_whole = every_period or period is dataset
        is_judged = is_whole or (any(previous) and _changed(period, released).to_numpy().any())
        rows = _judged(period, points, groups, order, released) if is_judged else gathered(period, [])
        if is_judged and not is_whole:
            rows = _touching(rows, _changed(period, released))
        if broken is not None:
            rows = _with_rules(rows, period, broken[broken["period"].fillna("") == period.period])
        if len(rows) or period is dataset:
            found.append(rows.assign(impact=_impacts(rows, period))[rows["probability"] >= threshold])
    return _ordered(pd.concat(found, ignore_index=True))


def _figures(dataset: Dataset) -> pd.DataFrame:
    if dataset.population is None or "population" in dataset.values:
        return dataset.values
    return dataset.values.assign(population=dataset.population)


def _changed(dataset: Dataset, released: pd.DataFrame | None) -> pd.DataFrame:
    now = _figures(dataset)
    if released is None:
        return now.notna()
    return now.notna() & ~np.isclose(now, released.reindex(index=now.index, columns=now.columns), 1e-6, 0)


def _at(frame: pd.DataFrame, rows: pd.DataFrame) -> Floats:
    """The frame's cell for each row's place and variable, or NaN."""
    padded = np.pad(frame.to_numpy(float), (0, 1), constant_values=np.nan)
    return padded[frame.index.get_indexer(rows["id"]), frame.columns.get_indexer(rows["variable"])]


def _touching(rows: pd.DataFrame, changed: pd.DataFrame) -> pd.DataFrame:
    """The findings that hold a changed figure."""
    own = _at(changed, rows) == 1
    return rows[own | rows["group"].isin(set(rows["group"][own]) - {""})]


def _judged(
    dataset: Dataset,
    points: pd.DataFrame,
    groups: pd.Series | None,
    order: pd.Series | None,
    released: pd.DataFrame | None,
) -> pd.DataFrame:
    before = _figures(dataset.earlier[-1]) if dataset.earlier else released
    blocks, mended = find_blocks(dataset, points, groups, order, before)
    copies, mended = find_copied_rows(mended, before)
    bases, mended = find_wrong_bases(mended, points, before)
    cells = _cell_rows(mended, points, released)
    # A mended figure has its finding already.
    cells = cells[~_differs(_at(dataset.values, cells), cells["value"].to_numpy())]
    rows = gathered(dataset, [blocks, copies, bases, cells])
    unseen = pd.DataFrame({"id": dataset.ids.difference(rows["id"]), "period": dataset.period})
    unseen = unseen.assign(variable="", kind=Fault.MISSING_CODE.value, group="", probability=0.0)
    return gathered(dataset, [rows, unseen.reindex(columns=rows.columns)])


def _differs(a: Floats, b: Floats) -> Flags:
    return ~np.isclose(a, b, 1e-9, 0)


def _cell_rows(dataset: Dataset, points: pd.DataFrame, released: pd.DataFrame | None) -> pd.DataFrame:
    names = dataset.values.columns[can_be_judged(dataset.values.mask(dataset.censored))]
    if names.empty:
        return gathered(dataset, [])
    dataset = dataset.select(names)
    sheet = Sheet.of(dataset, points.to_numpy(float))
    found = judge_cells(sheet, _past(dataset), compact(aligned_before(dataset, released)))
    chance = found.probability
    for name, estimates in estimates_in(dataset).items():
        # No fault of one cell can explain it better than by undoing all of its sampling error.
        column, deviation = names.get_loc(name), estimates.against(sheet.kernels[-1])[1]
        most = expit(logit(WRONG_CELLS) + deviation**2 / 2)
        is_own = found.kind[:, column] != Fault.EXCHANGED_ROWS
        chance[is_own, column] = np.minimum(chance[:, column], most)[is_own]
    is_likeliest = np.arange(len(names)) == chance.argmax(axis=1)[:, None]
    at = rows, columns = np.nonzero((chance >= FAINT) | (is_likeliest & (chance > 0)))
    ids = dataset.ids.to_numpy()
    # One mistake, such as two exchanged source columns, is likelier than two in one row.
    is_joint = chance >= np.where(found.kind == Fault.EXCHANGED_COLUMNS, PROBABLE, PROBABLE_ERROR)
    is_joint &= is_joint.sum(axis=1, keepdims=True) > 1
    chance = np.where(is_joint, (chance * is_joint).max(axis=1, keepdims=True), chance)
    labels, named = np.full(len(rows), "", object), (found.partner[rows] >= 0) | is_joint[at]
    labels[named] = [
        f"{ids[min(a, b)]} and {ids[max(a, b)]}" if b >= 0 else f"row {ids[a]}"
        for a, b in zip(rows[named], found.partner[rows[named]], strict=True)
    ]
    return pd.DataFrame(
        {
            "id": ids[rows],
            "period": dataset.period,
            "variable": names[columns],
            "kind": found.kind[at].astype(str),
            "group": pd.array(labels, "str"),
            "value": dataset.values.to_numpy(float)[at],
            "expected": found.expected[at],
            "suggested_value": [float(f"{it:.12g}") for it in found.suggested[at]],
            "probability": chance[at],
        }
    )


def _past(dataset: Dataset) -> Floats:
    """(periods, places, variables), the latest first, as far back as each series is unbroken."""
    past, is_broken = [], dataset.flagged(Flag.BREAK)
    for before in dataset.earlier[::-1][:MOST_EARLIER]:
        past.append(before.values.mask(is_broken | before.censored).to_numpy(float))
        is_broken = is_broken | before.flagged(Flag.BREAK)
    return np.reshape(past, (len(past), *dataset.values.shape))


def _with_rules(rows: pd.DataFrame, dataset: Dataset, broken: pd.DataFrame) -> pd.DataFrame:
    """A broken rule makes certain the probable fault that explains it, or else is a finding of its own."""
    if broken.empty:
        return rows
    broken = broken.reindex(columns=["id", "rule", "variable"]).fillna("").reset_index(drop=True)
    rows = rows.reset_index(drop=True)
    probable = rows[rows["probability"] >= PROBABLE].sort_values(
        "probability", ascending=False, kind="stable"
    )
    pairs = probable.reset_index(names="row").merge(
        broken.reset_index(names="number"), on="id", suffixes=("", "_ruled")
    )
    explains = [
        name == ruled or bool(re.search(rf"(?<!\w){re.escape(str(name))}(?!\w)", rule))
        for name, ruled, rule in pairs[["variable", "variable_ruled", "rule"]].to_numpy()
    ]
    pairs = pairs[np.array(explains, bool)].drop_duplicates("number")
    is_certain = rows.index.isin(pairs["row"]) | rows["group"].isin(set(pairs["group"]) - {""})
    rows.loc[is_certain, "probability"] = 1.0

    rest = broken.drop(index=pairs["number"]).drop_duplicates(["id", "variable"])
    keys = pd.MultiIndex.from_frame(rows[["id", "variable"]])
    expected = rest.merge(rows.drop_duplicates(["id", "variable"]), "left", ["id", "variable"])["expected"]
    rest = rest.assign(period=dataset.period, kind=Fault.BROKEN_RULE.value, group="", probability=1.0)
    rest = rest.assign(
        value=_at(_figures(dataset), rest), expected=expected.to_numpy(), suggested_value=np.nan
    )
    is_replaced = keys.isin(pd.MultiIndex.from_frame(rest[["id", "variable"]])) & (rows["group"] == "")
    return gathered(dataset, [rows[~is_replaced], rest])


def _impacts(rows: pd.DataFrame, dataset: Dataset) -> Floats:
    """Weight times |value - expected|, as a share of the variable's weighted total as it is expected."""
    figures = _figures(dataset)
    weights = bases_of(dataset).reindex(columns=figures.columns).astype(float)
    people = 1.0 if dataset.population is None else dataset.population
    for name in weights.columns[weights.isna().all()]:
        adds_up = name == "population" or name in dataset.totals or dataset.variables["size_only"][name]
        weights[name] = 1.0 if adds_up else people
    weights = weights.fillna(weights.median()).fillna(1.0)
    right = figures.to_numpy(float, copy=True)
    wrong = rows[
        (rows["probability"] >= PROBABLE) & rows["expected"].notna() & rows["variable"].isin(figures.columns)
    ]
    right[figures.index.get_indexer(wrong["id"]), figures.columns.get_indexer(wrong["variable"])] = wrong[
        "expected"
    ]
    totals = (weights * np.abs(right)).sum()
    moved = _at(weights / totals.where(totals > 0), rows) * np.abs(rows["value"] - rows["expected"]).to_numpy(
        float
    )
    # A base that is no variable weighs as its place's share of all people.
    share = (people / np.nansum(people) * pd.Series(1.0, dataset.ids)).reindex(rows["id"]).to_numpy(float)
    share = share / (len(dataset.ids) if dataset.population is None else 1)
    error = np.abs(rows["value"] / rows["expected"].where(rows["expected"] != 0) - 1).to_numpy(float)
    return np.nan_to_num(np.where(np.isnan(moved), share * error, moved))


def _ordered(rows: pd.DataFrame) -> pd.DataFrame:
    """By probability times impact, which a finding of several rows has the sum of."""
    weight = rows["probability"] * rows["impact"]
    keys = [rows["period"], rows["group"], np.where(rows["group"] == "", rows.index, -1)]
    finding = weight.groupby(keys)
    ranks = np.lexsort((-weight, finding.ngroup(), -rows["probability"], -finding.transform("sum")))
    return rows.iloc[ranks][COLUMNS].reset_index(drop=True)

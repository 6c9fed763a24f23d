"""Form the study's variables from the joined columns."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd

from vicinal.data.codes import Reason
from vicinal.data.dataset import Compositions, Dataset
from vicinal.data.flags import united
from vicinal.errors import InputError, some
from vicinal.frames import LARGEST_COUNT, LARGEST_VALUE, Flags, Floats
from vicinal.ingest.arithmetic import Estimate, Noise, chained, evaluate, proportion, quotient
from vicinal.ingest.confidential import Secrets, find_secrets, withheld
from vicinal.ingest.head_counts import settle_head_counts
from vicinal.ingest.join.joined import Joined
from vicinal.ingest.margins import column_errors
from vicinal.ingest.pool import MAP, Entry, Pool
from vicinal.ingest.recipes import Recipe, Term, recipes_of
from vicinal.ingest.review.decisions import apply_decisions
from vicinal.ingest.review.ledger import Ledger
from vicinal.ingest.review.lines import Line
from vicinal.ingest.rules import broken_rules
from vicinal.ingest.sheets.amounts import scales_with
from vicinal.ingest.timeline import Timeline, line_up
from vicinal.study.periods import Periods
from vicinal.study.sources import Variable

# Published tables and maps have columns of these names beside one per variable.
RESERVED = {"id", "name", "region", "population", "variable", "geometry"}
SMALLEST_SHARE = 0.05
# Counts above their base are strays up to this share of the units, or this number. More are events.
STRAY_SHARE, STRAY_NUMBER = 0.05, 2

# A unit's position, the reason, its count and its base.
Aside = tuple[int, str, float, float]


@dataclass(frozen=True)
class Formed:
    """A study's dataset, and what did not go into it."""

    dataset: Dataset
    """Its variables also tell how they were formed: n, column, per, no_base, not_combined."""
    left_out: pd.DataFrame
    """column, table, reason: what a study without a variable list does not take for a variable."""
    set_aside: pd.DataFrame
    """variable, id, name, reason, count, base: the values that are missing because they would mislead."""
    exact: Mapping[str, list[str]]
    """By variable with margins, its columns that have none and are taken as exact."""
    broken: pd.DataFrame
    """id, period, rule, left, right, variable: where the study's rules do not hold."""
    tables: list[Joined]
    """Each in the current period."""
    exposed: Callable[[int], int]
    """How many of the dataset's values, in all periods, this `min_count` would withhold."""
    ledger: Ledger
    lapsed: list[tuple[Line, str]]
    """The decisions that no longer hold, each with the reason."""


@dataclass(frozen=True)
class _Terms:
    """Evaluates terms. `errors` are the columns' standard errors, and `formed` the variables so far."""

    pool: Pool
    totals: Collection[Entry | None]
    listed: bool
    errors: Mapping[Entry, Floats]
    formed: dict[Entry | Recipe, Estimate]

    def evaluate(self, term: Term) -> tuple[Estimate, Flags]:
        """Also the units where it is undefined, although no part is missing."""
        named = {name: self._estimate(it) for name, it in term.named.items()}
        result = evaluate(term.formula, named, len(self.pool.ids))
        return result, np.isnan(result.values) & ~np.isnan([it.values for it in named.values()]).any(axis=0)

    def not_combined(self, recipe: Recipe) -> Flags:
        """The units where a column of the numerator has a sum that cannot be trusted."""
        lost = [np.isnan(self.formed[it].values) & ~np.isnan(_values(it)) for it in recipe.top.columns]
        return np.asarray(np.any([np.zeros(len(self.pool.ids), bool), *lost], axis=0))

    def _estimate(self, named: Entry | Recipe) -> Estimate:
        if named not in self.formed and isinstance(named, Entry):
            values = _combined(named, named in self.totals, self.listed, self.pool.ids, self.pool.origin)
            effects = {Noise(values == 0): self.errors[named]} if named in self.errors else {}
            self.formed[named] = Estimate(values, effects)
        return self.formed[named]


def form_variables(
    places: pd.DataFrame,
    joined: Sequence[Joined],
    population: str | None,
    variables: Mapping[str, Variable] | Sequence[str] | None,
    origin: str = "the study",
    confidence: float = 0.9,
    rules: Sequence[str] = (),
    periods: Periods = None,
    min_count: int | None = None,
    compositions: Compositions | None = None,
    reviewed: Sequence[Line] = (),
) -> Formed:
    """One row per unit of `places`, which is `Map.columns`. `origin` names the study in messages."""

    def lined_up(used: Mapping[int, list[str]]) -> tuple[Timeline, Pool, Entry | None, list[Recipe]]:
        timeline = line_up(joined, periods, origin, used)
        pool = Pool(places, timeline, origin)
        size = None if population is None else pool.find(population, "population")
        return timeline, pool, size, recipes_of(pool, variables)

    timeline, pool, size, recipes = lined_up({})
    named = [size, *(entry for recipe in recipes if variables is not None for entry in recipe.sources)]
    if gaps := _with_empty_periods(timeline, [entry for entry in named if entry]):
        timeline, pool, size, recipes = lined_up(gaps)
    ids, now = pool.ids, slice(-len(places), None)
    settle_head_counts(pool, size, recipes)
    undated = {MAP, *(table.detected["table"] for table in joined if not table.period)}
    taken, dated = {it.name for it in recipes}, bool(timeline.periods[-1])
    ledger = Ledger(pool, size, {_free_name(it.name, taken, dated): it for it in recipes}, undated, rules)
    review = apply_decisions(ledger, reviewed)
    decisions = review.table(ledger)
    ledger = replace(ledger, disclosed={entry: entry.values for entry in pool.entries})
    if min_count:
        # What was delivered, or noted of it, may be a small count.
        decisions = decisions.assign(value=np.nan, new_value=np.nan, note="")
    secrets_below = partial(find_secrets, pool, size, recipes, rules, compositions or {})
    secrets, sources = secrets_below(min_count) if min_count else Secrets({}), {}
    secrets.empty_columns(recipes)
    totals = {size, *(entry for recipe in recipes for entry in recipe.totals)}
    terms = _Terms(pool, totals, variables is not None, column_errors(pool, recipes, confidence), {})
    sizes = np.full(len(ids), np.nan) if size is None else _population(size, ids, origin)

    exact: dict[str, list[str]] = {}
    names, labels = {recipe.name for recipe in recipes}, _file_labels(recipes)
    columns, counts, bases, errors, flags, rows = {}, {}, {}, {}, {}, {}
    denominators, summed = {}, []
    set_aside = {"population": _set_aside(Reason.ABSENT_ROW, size.absent[now])} if size else {}
    for recipe in recipes:
        spec, column = recipe.spec, recipe.top.column
        numerator, undefined = terms.evaluate(recipe.top)
        denominator = terms.evaluate(recipe.base)[0] if recipe.base else Estimate(np.ones(len(ids)))
        numerator = replace(
            numerator, values=recipe.reviewed(numerator.values, denominator.values / spec.scale)
        )
        top, base = numerator.values, denominator.values
        values = _ratio(recipe, top, base, ids, origin)
        # The margin of a base says nothing of a numerator that has none, unless the study says so here.
        has_margins = bool(numerator.effects or spec.per_margin)
        is_size = recipe.name == "population" and np.array_equal(values, sizes, equal_nan=True)
        has_periods = has_margins or bool(timeline.periods[-1])
        name = recipe.name if is_size and not has_margins else _free_name(recipe.name, names, has_periods)
        model, strays = "", np.zeros(len(ids), bool)
        if spec.count and recipe.base:
            model, strays = _model(recipe, top, base, ids, origin)
            values = np.where(strays, np.nan, values)
            counts[name], bases[name] = (np.where(np.isnan(values), np.nan, part) for part in (top, base))
        elif lower := recipe.denominator:
            denominators[name] = terms.evaluate(lower)[0].values
        if recipe.adds_up(totals):
            summed.append(name)
        columns[name], sources[name] = values, recipe.sources
        terms.formed[recipe] = Estimate(values)
        if has_margins:
            is_part = spec.count and spec.model != "events" and not ((top > base) & ~np.isnan(values)).any()
            with np.errstate(all="ignore"):
                ratio = (proportion if is_part else quotient)(numerator, denominator)
                terms.formed[recipe] = chained(values, (ratio, spec.scale))
            errors[name] = terms.formed[recipe].errors
            exact[name] = [entry.name for entry in recipe.sources if entry not in terms.errors]
        if flagged := [entry.flags for entry in recipe.sources if entry.flags is not None]:
            flags[name] = united(flagged)
        absent = np.any([entry.absent for entry in recipe.sources], axis=0)
        set_aside[name] = [
            *_set_aside(Reason.ABSENT_ROW, absent[now]),
            *_set_aside(Reason.ABOVE_BASE, strays[now], top[now], base[now]),
        ]
        rows[name] = {
            "label": spec.label or labels.get(recipe, recipe.name),
            "unit": spec.unit
            or (column.about.unit if column and not recipe.base and spec.scale == 1 else ""),
            "n": int(np.count_nonzero(~np.isnan(values[now]))),
            "transform": spec.transform,
            "model": model,
            "scale": float(spec.scale),
            "size_only": variables is None
            and size is not None
            and column is not None
            and _measures_size(column, size, values[now], sizes[now]),
            "column": recipe.top.text,
            "per": recipe.base.text if recipe.base else "",
            "no_base": int(np.count_nonzero((undefined | ((base <= 0) & ~np.isnan(top)))[now])),
            "not_combined": int(np.count_nonzero(terms.not_combined(recipe)[now])),
        }

    published = dict(zip(recipes, rows, strict=True))
    shares = [recipe for recipe, name in published.items() if rows[name]["model"] == "share"]
    skipped = [
        (e.name, e.table, str(e.about.role)) for e in pool.entries if e.about.role and variables is None
    ]
    described = pd.DataFrame.from_dict(rows, orient="index").rename_axis("variable")
    datasets = []
    for at, period in enumerate(timeline.periods):
        own = slice(at * len(places), (at + 1) * len(places))
        people = pd.Series(sizes[own], places.index, name="population") if (sizes[own] > 0).any() else None
        datasets.append(
            Dataset(
                places=places[["name", "region"]],
                variables=described,
                values=_frame(columns, own, places.index),
                counts=_frame(counts, own, places.index),
                bases=_frame(bases, own, places.index),
                errors=_frame(errors, own, places.index),
                flags=_frame(flags, own, places.index, "str"),
                population=people,
                period=period,
                order=next((table.order for it in timeline.tables if (table := it[at])), None),
                denominators=_frame(denominators, own, places.index),
                totals=tuple(name for name, row in rows.items() if name in summed or row["size_only"]),
            )
        )
    earlier = tuple(it for it in datasets[:-1] if it.values.count().any())
    dataset = replace(datasets[-1], earlier=earlier, decisions=decisions)
    return Formed(
        withheld(dataset, secrets.cells(sources), timeline.periods) if min_count else dataset,
        pd.DataFrame(skipped, columns=["column", "table", "reason"], dtype="str"),
        _set_aside_table(set_aside, places),
        exact,
        broken_rules(pool, published, rules, shares, size),
        timeline.current,
        lambda least: secrets_below(least).among(columns, sources),
        replace(ledger, recipes=dict(zip(rows, recipes, strict=True))),
        review.lapsed,
    )


def _with_empty_periods(timeline: Timeline, entries: Sequence[Entry]) -> dict[int, list[str]]:
    """By table, the columns that have figures in some periods and none in others."""
    empty = {it: np.isnan(_values(it)).reshape(len(timeline.periods), -1).all(axis=1) for it in entries}
    gaps = [it for it, periods in empty.items() if periods.any() and not periods.all()]
    return {
        at: names
        for at, table in enumerate(timeline.current)
        if (names := [it.name for it in gaps if it.table == table.detected["table"]])
    }


def _file_labels(recipes: Sequence[Recipe]) -> dict[Recipe, str]:
    """What files call the variables that are one column. A label that two would share tells readers less."""
    labels = {it: it.top.column.about.label for it in recipes if it.top.column and not it.base}
    uses = Counter(labels.values())
    return {recipe: label for recipe, label in labels.items() if label and uses[label] == 1}


def _frame(columns: Mapping[str, Any], rows: slice, ids: pd.Index, kind: Any = float) -> pd.DataFrame:
    own = {name: values[rows] for name, values in columns.items()}
    return pd.DataFrame(own, ids, pd.Index(list(columns), dtype="str"), kind)


def _set_aside(reason: Reason, which: Flags, *figures: Floats) -> list[Aside]:
    at = np.flatnonzero(which)
    counts, bases = [it[at] for it in figures] or np.full((2, len(at)), np.nan)
    return list(zip(at.tolist(), repeat(reason.value), counts, bases))


def _set_aside_table(by_variable: Mapping[str, list[Aside]], places: pd.DataFrame) -> pd.DataFrame:
    kinds = {"variable": "str", "unit": int, "reason": "str", "count": float, "base": float}
    rows = [(name, *row) for name, own in by_variable.items() for row in own]
    table = pd.DataFrame(rows, columns=list(kinds)).astype(kinds)
    named = places["name"].iloc[table.pop("unit")].reset_index()
    return pd.concat([table[["variable"]], named, table.drop(columns="variable")], axis=1)


def _measures_size(entry: Entry, population: Entry, values: Floats, sizes: Floats) -> bool:
    return entry is population or entry.about.amount or scales_with(values, sizes)


def _free_name(name: str, taken: Collection[str], has_periods: bool) -> str:
    if name not in RESERVED and name.strip() and not (has_periods and name == "period"):
        return name
    name += "_value"
    while name in taken:
        name += "_"
    return name


def _values(entry: Entry) -> Floats:
    if entry.values is None:
        raise InputError(entry.about.fault)
    return entry.values


def _combined(entry: Entry, is_total: bool, asked_for: bool, ids: pd.Index, origin: str) -> Floats:
    """The column's values. Merged and split units keep their sums only if the column is known to add up."""
    values = _values(entry)
    combine = entry.about.combine or ("sum" if is_total else "")
    doubtful = entry.combined & ~np.isnan(values)
    if combine in ("sum", "mean") or not doubtful.any():
        return values
    if asked_for and not combine:
        raise InputError(
            f"{origin}: the crosswalk of {entry.table} merges or splits {some(ids[doubtful])}, and nothing "
            f"shows that {entry.name!r} can be summed. Under that table's `columns`, give it `combine: sum` "
            "for a total, `combine: mean` with a `weight` for a rate, or `combine: missing` for a median."
        )
    return np.where(doubtful, np.nan, values)


def _population(entry: Entry, ids: pd.Index, origin: str) -> Floats:
    sizes = _combined(entry, True, True, ids, origin)
    _check_counts(sizes, entry, "population", ids, origin)
    if not (sizes > 0).any():
        raise InputError(
            f"{origin}: {entry.full_name!r} (`population`) holds no positive number. Choose another column."
        )
    return sizes


def _check_counts(values: Floats, entry: Entry | Term, key: str, ids: pd.Index, origin: str) -> None:
    if (values < 0).any():
        raise InputError(
            f"{origin}: {entry.full_name!r} (`{key}`) is negative for {some(ids[values < 0])}, such as "
            f"{values[values < 0][0]:g}. If that stands for no value, list it under the table's `missing`; "
            "if the column is a balance, use it as a `value`."
        )
    if (huge := values > LARGEST_COUNT).any():
        raise InputError(
            f"{origin}: {entry.full_name!r} (`{key}`) is above {LARGEST_COUNT:g} for {some(ids[huge])}, such "
            f"as {values[huge][0]:g}. Correct it, or list it under the table's `missing`."
        )


def _ratio(recipe: Recipe, top: Floats, base: Floats, ids: pd.Index, origin: str) -> Floats:
    if recipe.spec.count:
        _check_counts(top, recipe.top, f"variables.{recipe.name}.count", ids, origin)
    largest = LARGEST_VALUE
    if recipe.spec.count and recipe.base:
        _check_counts(base.clip(0), recipe.base, f"variables.{recipe.name}.per", ids, origin)
        largest = min(largest, LARGEST_COUNT * recipe.spec.scale)
    with np.errstate(over="ignore"):
        values = top / np.where(base > 0, base, np.nan) * recipe.spec.scale
    if (huge := np.abs(values) > largest).any():
        raise InputError(
            f"{origin}: `variables.{recipe.name}` is too large to compute for {some(ids[huge])}: beyond "
            f"±{largest:g}. Correct those cells, list them under the table's `missing`, or lower `scale`."
        )
    return values


def _model(recipe: Recipe, counts: Floats, bases: Floats, ids: pd.Index, origin: str) -> tuple[str, Flags]:
    """The model that the bulk of units follows, and the few whose count is above its base."""
    present = ~np.isnan(counts) & (bases > 0)
    exceeding = present & (counts > bases)
    bulk = present & ~exceeding
    few = exceeding.sum() <= max(STRAY_NUMBER, STRAY_SHARE * present.sum()) and exceeding.sum() < bulk.sum()
    if recipe.spec.model == "share" and exceeding.any() and not few:
        raise InputError(
            f"{origin}: `variables.{recipe.name}` is a share, but its count exceeds its base for "
            f"{some(ids[exceeding])}. Check those cells, or set `model: events`."
        )
    common = counts[bulk].sum() > SMALLEST_SHARE * bases[bulk].sum()
    model = recipe.spec.model or ("share" if common and few else "events")
    return model, exceeding & (few and recipe.spec.model != "events")

"""Withhold small counts, and whatever gives them back.

The source columns are emptied before any variable is formed, so that nothing can depend on what they held.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np
import pandas as pd

from vicinal.data.codes import Flag
from vicinal.data.dataset import Compositions, Dataset
from vicinal.data.small_counts import few_behind, is_small, looks_counted, nearly_all, rate_scale
from vicinal.frames import Flags, Floats
from vicinal.ingest.pool import Entry, Pool
from vicinal.ingest.recipes import Recipe, Term, sides_of
from vicinal.ingest.relations import ratios_giving, sums_among
from vicinal.ingest.rules import rounding_step
from vicinal.study.formula import Call, Formula

Sum = dict[Entry, float]
"""Columns with their signs."""


@dataclass(frozen=True)
class Secrets:
    """The cells to withhold, through all periods, oldest first."""

    columns: Mapping[Entry, Flags]

    def cells(self, sources: Mapping[str, Sequence[Entry]]) -> dict[str, Flags]:
        """By variable, given the columns that each is formed from."""
        none = np.zeros_like(next(iter(self.columns.values())))
        return {
            name: np.asarray(np.any([none, *(self.columns.get(it, none) for it in own)], axis=0))
            for name, own in sources.items()
        }

    def among(self, values: Mapping[str, Floats], sources: Mapping[str, Sequence[Entry]]) -> int:
        return sum(int((it & ~np.isnan(values[name])).sum()) for name, it in self.cells(sources).items())

    def empty_columns(self, recipes: Sequence[Recipe]) -> None:
        for entry, hidden in self.columns.items():
            if hidden.any():
                entry.values = np.where(hidden, np.nan, _values(entry))
                entry.absent = entry.absent & ~hidden
                for recipe in (it for it in recipes if entry in it.sources):
                    recipe.corrections.update({at: np.nan for at in recipe.corrections if hidden[at]})


def withheld(dataset: Dataset, cells: Mapping[str, Flags], periods: Sequence[str]) -> Dataset:
    """Without these cells, which run through all `periods`. They keep no flag that tells them apart."""
    start = periods.index(dataset.period) * len(dataset.ids)
    own = {name: it[start : start + len(dataset.ids)] for name, it in cells.items()}
    hidden = pd.DataFrame(own, dataset.ids).reindex(columns=dataset.values.columns, fill_value=False)
    words = np.where(
        dataset.flagged(Flag.BREAK), f"{Flag.BREAK}|{Flag.CONFIDENTIAL}", Flag.CONFIDENTIAL.value
    )
    flagged = [name for name in hidden if name in dataset.flags or cells[name].any()]
    flags = dataset.flags.reindex(columns=hidden.columns, fill_value="").mask(hidden, words)
    frames = {
        part: getattr(dataset, part) for part in ("values", "counts", "bases", "errors", "denominators")
    }
    return replace(
        dataset,
        flags=flags[flagged].astype("str"),
        earlier=tuple(withheld(it, cells, periods) for it in dataset.earlier),
        **{part: it.mask(hidden[it.columns]) for part, it in frames.items() if it is not None},
    )


def find_secrets(
    pool: Pool,
    population: Entry | None,
    recipes: Sequence[Recipe],
    rules: Sequence[str],
    compositions: Compositions,
    least: int,
) -> Secrets:
    """Counts below `least`, alone or as a difference, and the columns that are tied to them."""
    people = [population] if population else []
    stated = [sides_of(pool, recipes, rule, number) for number, rule in enumerate(rules, 1)]
    ruled = [[it for side in sides for it in _sources(side)] for _, sides in stated]
    used = [*people, *(it for each in (*(it.sources for it in recipes), *ruled) for it in each)]
    columns = list(dict.fromkeys(it for it in used if it.values is not None))
    scales = {it: rate_scale(it.about.unit) for it in columns} | {
        it.top.column: rate_scale(it.spec.unit) / it.spec.scale
        for it in recipes
        if it.top.column and it.spec.unit and not it.base and not it.spec.count
    }
    declared = {it for recipe in recipes if recipe.spec.count for it in _sources(recipe.top)}
    counts = [
        it
        for it in columns
        if it in declared
        or (looks_counted(_values(it)) and (it in people or not (it.about.rate or scales[it])))
    ]
    counts.sort(key=lambda it: (it not in people, -np.nansum(_values(it))))
    counted, figures = {it: at for at, it in enumerate(counts)}, [_values(it) for it in counts]
    hidden = {it: is_small(_values(it), least) & (it in counted) for it in columns}

    by_name = {it.name: it for it in recipes}
    wholes = [[by_name[name] for name in parts if name in by_name] for parts in compositions.values()]
    ties = [set(it) for (sign, _), it in zip(stated, ruled, strict=True) if sign == "=="]
    ties += [{it for part in parts for it in _sources(part.top)} for parts in wholes]
    ordered = [*counts, *(it for it in columns if it not in counted)]
    table = np.column_stack([_values(it) for it in ordered])
    ties += [{ordered[at] for at in found} for found in sums_among(table, len(ordered))]
    # A column that is not published may still be the difference of some that are.
    unused = [it for it in pool.entries if it not in hidden and it.values is not None and not it.about.role]
    every = [
        *counts,
        *(it for it in unused if looks_counted(_values(it)) and is_small(_values(it), least).any()),
    ]
    if counts and every[len(counts) :]:
        for *terms, last in sums_among(np.column_stack([_values(it) for it in every]), len(counts)):
            for at in terms[1:] if last >= len(counts) else ():
                hidden[counts[at]] |= is_small(_values(every[last]), least)

    # Sums that a reader can set against each other.
    everyone = [{it: 1.0} for it in people]
    groups = [[*everyone, {it: 1.0}] for it in counts]
    groups += [[*everyone, *_sums_in(it.terms)] for it in recipes]
    groups += [_sums_in(sides) for _, sides in stated]
    follows = [(it, other) for it in people if it in counts for other in columns]
    # Whole per cents look like counts.
    for rate in (it for it in ordered if it not in counted or np.nanmax(_values(it), initial=0) <= 100):
        values = _values(rate)
        if population in counts and population and scales[rate]:
            hidden[rate] |= few_behind(values, scales[rate], _values(population), least)
        for top, base in ratios_giving(values, rounding_step(values), figures):
            if rate in (counts[top], counts[base]):
                continue
            ties.append({rate, counts[top]})
            follows.append((counts[base], rate))
            groups.append([{counts[top]: 1.0}, {counts[base]: 1.0}])

    for amount in (
        it for group in groups for it in _differences([it for it in group if it.keys() <= counted.keys()])
    ):
        small = is_small(_total(amount), least)
        for entry in sorted(amount, key=counted.__getitem__)[1:]:
            hidden[entry] |= small
    for total, parts in _breakdowns(recipes, wholes, ties, everyone, counts):
        # Also where the publisher left a part out.
        rest = _total(total) - np.nansum([_values(it) for it in parts], axis=0)
        if nearly_all(rest >= 0, ~np.isnan(rest)):
            for entry in parts:
                hidden[entry] |= is_small(rest, least)
    for recipe in (it for it in recipes if it.corrections and it.spec.count):
        # A reviewer's figure for a sum stands in none of its columns.
        whole = _total(_as_sum(recipe.base.formula, recipe.base)) if recipe.base else np.array(1.0)
        cases = recipe.reviewed(np.full(len(pool.ids), np.nan), whole / recipe.spec.scale)
        for entry in _sources(recipe.top):
            hidden[entry] |= is_small(cases, least) | is_small(whole - cases, least)
    _spread(hidden, list(_families(ties, follows, counts, population)))
    return Secrets(hidden)


def _values(entry: Entry) -> Floats:
    return np.asarray(entry.values, float)


def _total(amount: Sum) -> Floats:
    return np.asarray(sum(sign * _values(it) for it, sign in amount.items()), float)


def _sources(term: Term) -> list[Entry]:
    return [entry for it in term.named.values() for entry in ([it] if isinstance(it, Entry) else it.sources)]


def _added(amounts: Iterable[Sum], signs: Iterable[float]) -> Sum:
    total: Sum = {}
    for amount, sign in zip(amounts, signs, strict=False):
        for entry, weight in amount.items():
            total[entry] = total.get(entry, 0) + sign * weight
    return {entry: weight for entry, weight in total.items() if weight}


def _as_sum(formula: Formula, term: Term) -> Sum:
    """Empty unless it only adds and subtracts columns."""
    if isinstance(formula, str):
        named = term.named[formula]
        if isinstance(named, Entry):
            return {named: 1.0}
        return {} if named.base else _as_sum(named.top.formula, named.top)
    if not isinstance(formula, Call) or formula.operation not in ("sum", "negative"):
        return {}
    parts = [_as_sum(part, term) for part in formula.parts]
    return _added(parts, [1 if formula.operation == "sum" else -1] * len(parts)) if all(parts) else {}


def _sums_in(terms: Iterable[Term]) -> list[Sum]:
    def within(formula: Formula, term: Term) -> list[Sum]:
        if amount := _as_sum(formula, term):
            return [amount]
        return (
            [it for part in formula.parts for it in within(part, term)] if isinstance(formula, Call) else []
        )

    return [it for term in terms for it in within(term.formula, term)]


def _differences(sums: Sequence[Sum]) -> Iterator[Sum]:
    """The sums, and differences of two, that count something. A balance, of either sign, does not."""
    for amount in (*sums, *(_added(pair, (1, -1)) for pair in permutations(sums, 2))):
        if len(amount) > 1 and nearly_all((values := _total(amount)) >= 0, ~np.isnan(values)):
            yield amount


def _breakdowns(
    recipes: Sequence[Recipe],
    wholes: Sequence[Sequence[Recipe]],
    ties: Sequence[set[Entry]],
    everyone: list[Sum],
    counts: list[Entry],
) -> Iterator[tuple[Sum, list[Entry]]]:
    """Totals, each with the counts that may be its parts and leave a remainder."""
    for group in (recipes, *wholes):
        parts: dict[frozenset[tuple[Entry, float]], set[Entry]] = {}
        for recipe in group:
            top = {*_as_sum(recipe.top.formula, recipe.top)}
            for total in [_as_sum(recipe.base.formula, recipe.base)] if recipe.base else everyone:
                if total and top | {*total} <= {*counts}:
                    parts.setdefault(frozenset(total.items()), set()).update(top - {*total})
        yield from ((dict(total), [*own]) for total, own in parts.items() if own)
    for tie in ties:
        if whole := _whole_of(tie, counts):
            yield {whole: 1.0}, [*tie - {whole}]


def _whole_of(tie: set[Entry], counts: list[Entry]) -> Entry | None:
    """The count that is the sum of the others."""
    if len(tie) < 2 or not tie <= {*counts}:
        return None
    whole = min(tie, key=counts.index)
    gap = _total({it: 1.0 if it is whole else -1.0 for it in tie})
    return whole if 2 * (abs(gap) < 1e-3).sum() > (~np.isnan(gap)).sum() else None


def _joined(ties: Iterable[set[Entry]]) -> list[set[Entry]]:
    groups: list[set[Entry]] = []
    for tie in filter(None, ties):
        groups = [*(it for it in groups if not it & tie), tie.union(*(it for it in groups if it & tie))]
    return groups


def _families(
    ties: Sequence[set[Entry]],
    follows: Iterable[tuple[Entry, Entry]],
    counts: list[Entry],
    population: Entry | None,
) -> Iterator[tuple[set[Entry], set[Entry]]]:
    """Pairs of columns: where one of the first is withheld, so are all of the second.

    Of columns that are tied together only the grand total stays. To withhold just the next smallest part
    would tell which cell is the small one, and sums that overlap could still give it back.
    """
    totals = {population, *(_whole_of(tie, counts) for tie in ties)}
    for group in _joined(ties):
        kept = set([it for it in counts if it in group and it in totals][:1])
        yield kept, group
        yield from ((it, it) for it in _joined(tie - kept for tie in ties if tie <= group))
    yield from (({first}, {second}) for first, second in follows)


def _spread(hidden: dict[Entry, Flags], families: Sequence[tuple[set[Entry], set[Entry]]]) -> None:
    before = -1
    while before < (before := sum(int(it.sum()) for it in hidden.values())):
        for causes, members in families:
            where = np.any([hidden[it] for it in causes], axis=0)
            for entry in members:
                hidden[entry] |= where

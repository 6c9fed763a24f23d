"""Apply the decisions that still hold to the columns in memory, before any variable is formed."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd

from vicinal.data.codes import Decision
from vicinal.data.dataset import decision_rows
from vicinal.data.periods import read_period, read_periods
from vicinal.errors import suggestion
from vicinal.ingest.pool import Entry
from vicinal.ingest.recipes import Recipe
from vicinal.ingest.review.ledger import Figure, Ledger, measured_by
from vicinal.ingest.review.lines import Line

# A count that comes back from its rate is whole, if it is as near as this.
WHOLE = 1e-11


@dataclass(frozen=True)
class Aim:
    """The value that a line is about."""

    line: Line
    figure: Figure
    position: int
    old: str
    """The line's column that has the value as it was reviewed."""

    @property
    def new(self) -> float:
        if self.line.decision != Decision.CORRECT:
            return math.nan
        columns = ("new_source_value", "new_value", "suggested_value")
        return self.line.number(next(filter(self.line.__getitem__, columns)))


@dataclass
class Outcome:
    held: dict[tuple[Figure, int], tuple[Aim, float]] = field(default_factory=dict)
    """By figure and position: the decision, and the value that it was about."""
    lapsed: list[tuple[Line, str]] = field(default_factory=list)
    """Each with the reason."""

    def table(self, ledger: Ledger) -> pd.DataFrame:
        """The rows of decisions.csv."""
        name_of = cache(ledger.name_of)
        rows = []
        for (figure, position), (aim, old) in self.held.items():
            is_gone = aim.line.decision == Decision.CORRECT and math.isnan(aim.new)
            decision = Decision.REMOVE if is_gone else aim.line.decision
            rows.append(
                (*ledger.cell(position), name_of(figure), old, str(decision), aim.new, aim.line["note"])
            )
        # Whoever confirms what a variable measures confirms the variable.
        confirmed = self.confirmed()
        for name, figure in ledger.figures.items() if confirmed else ():
            columns, values = set(measured_by(figure)), ledger.values(figure)
            rows += [
                (*ledger.cell(at), name, values[at], str(Decision.CONFIRM), math.nan, "")
                for at, figures in confirmed.items()
                if columns <= figures
            ]
        # A base that is a sum is suspected under that name.
        for recipe in ledger.recipes.values():
            if recipe.base and not recipe.base.column:
                rows += [
                    (*ledger.cell(at), recipe.base.text, math.nan, str(Decision.CONFIRM), math.nan, "")
                    for at, figures in confirmed.items()
                    if set(recipe.base.named.values()) <= figures
                ]
        keys = ["id", "period", "variable"]
        return decision_rows(rows).drop_duplicates(keys).sort_values(keys, ignore_index=True)

    def confirmed(self) -> dict[int, set[Figure]]:
        """By position."""
        found: dict[int, set[Figure]] = {}
        for (figure, position), (aim, _) in self.held.items():
            if aim.line.decision == Decision.CONFIRM:
                found.setdefault(position, set()).add(figure)
        return found


def apply_decisions(ledger: Ledger, lines: Sequence[Line]) -> Outcome:
    """Columns go first, so that a rate is corrected over its corrected base."""
    outcome = Outcome()
    aims: dict[Figure, list[Aim]] = {}
    decided = [it for it in lines if it.decision and (it.decision != Decision.CORRECT or it.has_repair)]
    for line, aim in zip(decided, aims_of(ledger, decided), strict=True):
        if isinstance(aim, str):
            outcome.lapsed.append((line, aim))
        else:
            aims.setdefault(aim.figure, []).append(aim)
    delivered = {figure: ledger.values(figure) for figure in aims}
    figures: list[Figure] = [*ledger.pool.entries, *ledger.recipes.values()]
    for figure in filter(aims.__contains__, figures):
        # A rate may have been reviewed before its columns were corrected, or after.
        states, changes = (delivered[figure], ledger.values(figure)), {}
        for aim in aims[figure]:
            olds = [it[aim.position] for it in states if aim.line.shown(aim.old).fits(it[aim.position])]
            if not olds:
                was, now = aim.line[aim.old] or "empty", states[0][aim.position]
                outcome.lapsed.append(
                    (aim.line, f"was {was}, is {'empty' if np.isnan(now) else f'{now:.12g}'}")
                )
                continue
            for position in ledger.copies(figure, aim.position):
                _check_same(aim, outcome.held.setdefault((figure, position), (aim, olds[0]))[0])
                if aim.line.decision != Decision.CONFIRM:
                    changes[position] = aim
                    continue
                for entry in measured_by(figure):
                    entry.confirmed = (*entry.confirmed, position)
        if changes:
            _change(ledger, figure, changes)
    return outcome


def aims_of(ledger: Ledger, lines: Sequence[Line]) -> Iterator[Aim | str]:
    """For each line its value, or why the study has it no longer. A name typed wrongly is an error."""
    pool, find = ledger.pool, cache(ledger.find)
    places: dict[str, list[str]] = {}
    for place in pool.units if lines else ():
        places.setdefault(bare_code(place), []).append(place)
    periods = read_periods({line["period"] for line in lines}, "`reviewed`")
    current = read_period(pool.periods[-1])
    for line in lines:
        name, old = ("source_column", "source_value") if line["new_source_value"] else ("variable", "value")
        if not line[name]:
            raise line.error("there is no `source_column` for its `new_source_value`. Use `new_value`.")
        figure = find(line[name])
        ids = [line["id"]] if line["id"] in pool.units else places.get(bare_code(line["id"]), [])
        period = line["period"] or pool.periods[-1]
        if period not in pool.periods:
            if period not in periods:
                raise line.error(
                    f"{period!r} is no period. Write it as 2020, 2020-Q1, 2020-03 or 2020-03-31."
                )
            period = str(periods[period].within(current.frequency) if current else period)
        if figure and len(ids) == 1 and period in pool.periods:
            yield Aim(line, figure, ledger.position(ids[0], period), old)
        elif line["exact"] or (figure and len(ids) == 1 and current):
            yield f"the study has no such {'variable' if not figure else 'period' if ids else 'place'} now"
        elif not figure:
            names = [*ledger.figures, *(it.name for it in pool.entries if it.values is not None)]
            raise line.error(f"{line[name]!r} is no variable or column. {suggestion(line[name], names)}")
        elif len(ids) != 1:
            raise line.error(
                f"no place has the code {line['id']!r}. Write it as the map does, or delete the row."
            )
        else:
            raise line.error(f"`period` is {period}, but the study has no dates. Empty it.")


def bare_code(code: str) -> str:
    """What is left of a code that a spreadsheet took for a number."""
    return re.sub(r"^0+|[.,]0+$|[\s,.'’](?=\d{3}(?!\d))", "", code.casefold())


def _check_same(aim: Aim, first: Aim) -> None:
    if aim.line.decision != first.line.decision or not np.isclose(aim.new, first.new, 1e-9, 0, True):
        raise aim.line.error(f"this value is decided otherwise in {first.line.where}. Keep one of the two.")


def _change(ledger: Ledger, figure: Figure, changes: dict[int, Aim]) -> None:
    at, new = np.array(list(changes)), np.array([aim.new for aim in changes.values()])
    if isinstance(figure, Recipe):
        tops = new * ledger.base(figure)[at] / figure.spec.scale
        if (baseless := np.isnan(tops) & ~np.isnan(new)).any():
            raise changes[at[baseless][0]].line.error(
                "this rate has no base. Correct the base's column instead."
            )
        column = ledger.own_column(figure)
        if column is None:
            _check_sign(bool(figure.spec.count), new, changes)
            figure.corrections.update(zip(at.tolist(), new, strict=True))
            return
        figure, new = column, np.where(np.isclose(tops, tops.round(), WHOLE, 0), tops.round(), tops)
    counted = (it.top.columns for it in ledger.recipes.values() if it.spec.count)
    _check_sign(figure is ledger.size or any(figure in columns for columns in counted), new, changes)
    if figure.margins is not None and any(figure.name in key.split("\n")[1:] for key in figure.margins):
        raise changes[at[0]].line.error("a margin of error cannot be reviewed. Correct it in its file.")
    _overwrite(figure, at, new)


def _check_sign(is_count: bool, new: np.ndarray, changes: dict[int, Aim]) -> None:
    for aim, value in zip(changes.values(), new, strict=True):
        if is_count and value < 0:
            raise aim.line.error("a count cannot be negative. Correct the new value, or write remove.")


def _overwrite(entry: Entry, at: np.ndarray, new: np.ndarray) -> None:
    """On copies, since columns share their arrays."""
    entry.delivered = entry.values if entry.delivered is None else entry.delivered
    entry.values, entry.absent = np.array(entry.values), entry.absent.copy()
    entry.values[at], entry.absent[at] = new, False

"""Why a place has no value for an indicator."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from vicinal.data.codes import Decision, Flag, Match
from vicinal.frames import Flags
from vicinal.report.chapter import CellNotes
from vicinal.report.results import Results, rows_of
from vicinal.report.wording import Wording, user_text

# Flags that say why a value is absent.
WITHHELD = (Flag.CONFIDENTIAL, Flag.UNAVAILABLE)


def absences(results: Results, say: Wording) -> CellNotes:
    """One reason for every absent value."""
    rest = np.isnan(results.values)
    texts: dict[str, int] = {}
    codes = np.zeros(rest.shape, "u2")
    for text, where in _recorded(results, say):
        codes[where & rest] = texts.setdefault(text, len(texts) + 1)
        rest &= ~where
    # The other causes are only counted, so one is named alone only if its count leaves no doubt.
    withheld = _marked(results, results.current("flags").query("flag == 'confidential'"))
    for row in rows_of(results.tables["variables"]):
        at = results.indicators[row.variable].position
        counts = {key: getattr(row, key, 0) for key in ("no_base", "not_combined")}
        causes = [key for key, count in counts.items() if count]
        if len(causes) != 1 or sum(counts.values()) != rest[at].sum() or withheld[at].any():
            causes.insert(0, "blank")
        text = say("absent.or").join(say(f"absent.{key}") for key in causes)
        codes[at, rest[at]] = texts.setdefault(text, len(texts) + 1)
    return CellNotes(list(texts), codes)


def _recorded(results: Results, say: Wording) -> Iterator[tuple[str, Flags]]:
    """The causes that the tables record by place, the most telling first."""
    flags, decisions = results.current("flags"), results.current("decisions")
    for flag in WITHHELD:
        yield say(f"absent.{flag}"), _marked(results, flags[flags["flag"] == flag])
    removed = np.zeros(results.values.shape, bool)
    for name, rows in decisions[decisions["decision"] == Decision.REMOVE].groupby("variable"):
        removed[np.ix_(_formed_from(results, str(name)), results.ids.isin(rows["id"]))] = True
    yield say("absent.removed"), removed
    for reason, rows in results.tables["set_aside"].groupby("reason"):
        yield say(f"absent.{reason}"), _marked(results, rows)
    join = results.tables["join"]
    for table, rows in join[join["status"] == Match.NO_ROW].groupby("table"):
        lacking = results.ids.isin(rows["id"])
        # An indicator that any of these places has comes from another table.
        its_own = np.isnan(results.values[:, lacking]).all(axis=1)
        name = say.quoted(user_text(table))
        text = say("absent.no_row_in", table=name) if join["table"].nunique() > 1 else say("absent.no_row")
        yield text, np.outer(its_own, lacking)


def _formed_from(results: Results, name: str) -> Flags:
    """By indicator: whether it has this name, or a column of this name goes into it."""
    word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    rows = rows_of(results.tables["variables"].sort_values("position"))
    return np.array([it.variable == name or bool(word.search(f"{it.column} {it.per}")) for it in rows], bool)


def _marked(results: Results, rows: pd.DataFrame) -> Flags:
    where, (indicators, units) = np.zeros(results.values.shape, bool), results.cells(rows)
    known = (indicators >= 0) & (units >= 0)
    where[indicators[known], units[known]] = True
    return where

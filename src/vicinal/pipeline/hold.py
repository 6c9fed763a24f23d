"""What an unattended refresh refuses to publish: probable errors that the last release did not have."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from vicinal.analyses.suspects.findings import (
    PLACE_AND_PERIOD,
    among,
    count_findings,
    findings,
    probable_errors,
)
from vicinal.analyses.suspects.tables import SUSPECTS
from vicinal.data.codes import Fault
from vicinal.data.input_tables import BROKEN_RULES
from vicinal.errors import InputError
from vicinal.release.csv_tables import read_csv
from vicinal.release.figures import SAME_VALUE, Figures
from vicinal.release.folders import Release

NAMED = 5
REMEDY = (
    "Run `vicinal validate` and decide on each in its workbook. "
    "To publish them as they are, run `vicinal refresh --accept`."
)


def check_errors(previous: Release, tables: Mapping[str, pd.DataFrame]) -> None:
    """Refuse an open, probable error in a value that was added or changed since `previous`."""
    errors = new_errors(previous, tables)
    if count := count_findings(errors):
        names, broken = tables["units"].set_index("id")["name"], tables[BROKEN_RULES.name]
        told = [_told(rows, names, broken) for rows in findings(errors, NAMED)]
        told += [f"and {count - NAMED:,} more"] if count > NAMED else []
        raise InputError(
            f"The new data have {count:,} probable error{'s' * (count > 1)}, so the last release stays: "
            f"{'; '.join(told)}. {REMEDY}"
        )


def new_errors(previous: Release, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Those rows of suspects.csv."""
    errors = probable_errors(tables[SUSPECTS.name])
    if errors.empty:
        return errors
    last, now = Figures.stored(previous), Figures.of(tables)
    changed = ~now.same_as(last, errors) & errors["kind"].ne(Fault.BROKEN_RULE)
    # A stale row is new for having stayed the same.
    listed = read_csv(previous.path_of(SUSPECTS.name), SUSPECTS)
    stale = errors["kind"].eq(Fault.COPIED_ROW) & ~among(
        errors, listed[listed["kind"] == Fault.COPIED_ROW], PLACE_AND_PERIOD
    )
    breaches = _new_breaches(previous, tables[BROKEN_RULES.name], last, now)
    return errors[changed | stale | (errors["probability"].eq(1) & among(errors, breaches, PLACE_AND_PERIOD))]


def _new_breaches(previous: Release, broken: pd.DataFrame, last: Figures, now: Figures) -> pd.DataFrame:
    """A new rule that old figures break holds nothing. An old one may be about columns that no table has."""
    known = read_csv(previous.path_of(BROKEN_RULES.name), BROKEN_RULES)
    broken = broken[~among(broken, known, [*PLACE_AND_PERIOD, "rule", "left", "right"])]
    changed = np.zeros(len(broken), bool)
    for name in now.now:
        cells = broken.assign(variable=name)
        same = np.isclose(now.at(cells), last.at(cells), rtol=SAME_VALUE, atol=0, equal_nan=True)
        changed |= ~same & broken["variable"].isin([name, ""]).to_numpy()
    return broken[changed | broken["rule"].isin(previous.provenance["study"].get("rules", []))]


def _told(rows: pd.DataFrame, names: pd.Series, broken: pd.DataFrame) -> str:
    row = rows.iloc[0]
    place = f"{names[row['id']]} ({row['id']})" if names[row["id"]] else row["id"]
    place += f" and {len(rows) - 1:,} more" * (len(rows) > 1) + f" in {row['period']}" * bool(row["period"])
    facts = [f"{row['variable']!r} is {_number(row['value'])}"] if math.isfinite(row["value"]) else []
    if row["kind"] == Fault.BROKEN_RULE:
        rules = broken.loc[among(broken, rows, PLACE_AND_PERIOD), "rule"]
        return f"{place}: {', '.join([*facts, *(f'against the rule {rule!r}' for rule in rules)])}"
    if math.isfinite(row["expected"]):
        facts.append(f"expected about {_number(row['expected'])}")
    return f"{place}: {', '.join(facts)} ({row['kind'].replace('_', ' ')})"


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"

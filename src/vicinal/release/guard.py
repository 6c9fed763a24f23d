"""What an unattended refresh refuses to publish: data that have shrunk since the last release."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from vicinal.errors import InputError, some
from vicinal.files import fingerprint
from vicinal.ingest.sources import table_role, without_locations
from vicinal.release.changes import PLACE_TEXT, stored_units
from vicinal.release.shelf import Release

# Offices suppress a few other cells each year, and merge a few municipalities.
USUAL_FALL = 0.05
REMEDY = "Check the source. If the change is real, run `vicinal refresh --accept`."


def check_against(previous: Release, provenance: Mapping[str, Any], units: pd.DataFrame) -> None:
    """Refuse lost places, coverage, variables or values.

    Only what the study asks for in the same words as before is compared: an edit of the study is meant.
    """
    before, study = previous.provenance["study"], provenance["study"]
    if without_locations(before["boundaries"]) != without_locations(study["boundaries"]):
        return
    stored = stored_units(previous)
    allowed = max(study["max_coverage_fall"], USUAL_FALL)
    if len(units) < (1 - allowed) * len(stored):
        raise InputError(
            f"The boundaries have {len(units):,} places; the last release had {len(stored):,}. {REMEDY}"
        )
    old_tables, new_tables = _tables(previous.provenance), _tables(provenance)
    for asked in (asked for asked in new_tables if asked in old_tables):
        old, new = (tables[asked]["detected"]["coverage"] for tables in (old_tables, new_tables))
        more_unmatched = round((1 - new) * len(units)) > round((1 - old) * len(stored))
        if more_unmatched and old - new > study["max_coverage_fall"]:
            raise InputError(
                f"{new_tables[asked]['label']}: coverage fell from {old:.2%} of places in the last release "
                f"to {new:.2%}. {REMEDY}"
            )
    if old_tables.keys() == new_tables.keys() and _asked_for(before) == _asked_for(study):
        _check_values(stored, units, allowed)


def _tables(provenance: Mapping[str, Any]) -> dict[str, Any]:
    """Each table's entry among the inputs, under a hash of how the study reads it."""
    entries = {entry["role"]: entry for entry in provenance["inputs"]}
    tables = enumerate(provenance["study"]["tables"], 1)
    return {
        fingerprint(number, without_locations(table)): entries[table_role(number)] for number, table in tables
    }


def _asked_for(study: Mapping[str, Any]) -> object:
    return study["population"], list(study["variables"] or ())


def _check_values(stored: pd.DataFrame, units: pd.DataFrame, allowed: float) -> None:
    old, new = (side.drop(columns=PLACE_TEXT).notna().mean() for side in (stored, units))
    vanished = old.index.difference(new.index)
    if len(vanished):
        raise InputError(f"The columns {some(vanished)} of the last release have vanished. {REMEDY}")
    fall = old - new[old.index]
    if fall.max() > allowed:
        worst = fall.idxmax()
        raise InputError(
            f"The coverage of {worst!r} fell from {old[worst]:.1%} of places in the last release "
            f"to {new[worst]:.1%}. {REMEDY}"
        )

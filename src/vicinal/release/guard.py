"""What an unattended refresh refuses to publish: data that have shrunk since the last release."""

from collections.abc import Iterator, Mapping
from typing import Any

from vicinal.errors import InputError, some
from vicinal.ingest.sources.gather import section_role, table_role
from vicinal.release.figures import Figures
from vicinal.release.folders import Release

# Offices suppress a few other cells each year, and merge a few municipalities.
USUAL_FALL = 0.05
REMEDY = "Check the source. If the change is real, run `vicinal refresh --accept`."


def check_against(previous: Release, provenance: Mapping[str, Any], figures: Figures) -> None:
    """Refuse lost places, periods, coverage, variables or values, unless an edit of the study asks it."""
    before, study = previous.provenance["study"], provenance["study"]
    if _differ(before["boundaries"], study["boundaries"], "where", "layer", "member", "id"):
        return
    last = Figures.stored(previous)
    stored, units = last.now, figures.now
    allowed = max(study["max_coverage_fall"], USUAL_FALL)
    if len(units) < (1 - allowed) * len(stored):
        raise InputError(
            f"The boundaries have {len(units):,} places; the last release had {len(stored):,}. {REMEDY}"
        )
    redated = _periods_asked(before) != _periods_asked(study) or bool(last.current) != bool(figures.current)
    if not redated:
        _check_periods(last, figures)
    pairs = [(period, period) for period in last.shared_with(figures)]
    # An office may open a period before it has filled it.
    if last.current != figures.current and not redated:
        pairs.append((last.current, figures.current))
    if last.current == figures.current or not redated:
        _check_tables(previous.provenance, provenance, len(stored), len(units))
    # A listed variable cannot vanish unnoticed: reading it fails.
    vanished = stored.columns.difference(units.columns)
    if len(vanished) and study["variables"] is None and _columns_asked(before) == _columns_asked(study):
        raise InputError(f"The columns {some(vanished)} of the last release have vanished. {REMEDY}")
    for then, now in [] if _differ(before, study, "confidential") else pairs:
        old_shares, new_shares = last.periods[then].notna().mean(), figures.periods[now].notna().mean()
        for name in old_shares.index.intersection(new_shares.index):
            old, new = old_shares[name], new_shares[name]
            if old - new > allowed and _columns_of(before, name) == _columns_of(study, name):
                raise InputError(
                    f"The coverage of {name!r} fell from {old:.1%} of places{then and f' for {then}'} in the "
                    f"last release to {new:.1%}{now and f' for {now}'}. {REMEDY}"
                )


def _check_periods(last: Figures, figures: Figures) -> None:
    """A source that keeps its last so many periods drops the oldest as it adds one."""
    added = [period for period in figures.periods if period > last.current]
    rolled_off = [period for period in list(last.periods)[: len(added)] if period < min(figures.periods)]
    if lost := [period for period in last.lacking_in(figures) if period not in rolled_off]:
        raise InputError(f"The periods {some(lost)} of the last release have vanished. {REMEDY}")


def _check_tables(
    before: Mapping[str, Any], after: Mapping[str, Any], places_before: int, places: int
) -> None:
    for old_table, new_table in zip(_tables(before), _tables(after), strict=False):
        old, new = old_table["coverage"], new_table["coverage"]
        more_unmatched = round((1 - new) * places) > round((1 - old) * places_before)
        fell = more_unmatched and old - new > after["study"]["max_coverage_fall"]
        if fell and not _differ(old_table, new_table, "id", "where", "min_coverage"):
            raise InputError(
                f"{new_table['label']}: coverage fell from {old:.2%} of places in the last release "
                f"to {new:.2%}. {REMEDY}"
            )


def _periods_asked(study: Mapping[str, Any]) -> object:
    return study.get("periods"), {table.get("period") for table in study["tables"]} - {None}


def _differ(old: Mapping[str, Any], new: Mapping[str, Any], *keys: str) -> bool:
    return any(old.get(key) != new.get(key) for key in keys)


def _tables(provenance: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Each table's keys in the study, with its label and coverage."""
    entries = {section_role(entry["role"]): entry for entry in provenance["inputs"] if entry["detected"]}
    for number, table in enumerate(provenance["study"]["tables"], 1):
        entry = entries[table_role(number)]
        yield table | {"label": entry["label"], "coverage": entry["detected"]["coverage"]}


def _columns_asked(study: Mapping[str, Any]) -> object:
    return study["variables"], [table["columns"] for table in study["tables"]]


def _columns_of(study: Mapping[str, Any], name: str) -> object:
    if name == "population":
        return study["population"]
    formula = study["variables"].get(name, {}) if isinstance(study["variables"], dict) else {}
    return [formula.get(key) for key in ("value", "count", "per")]

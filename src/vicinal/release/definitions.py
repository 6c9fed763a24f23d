"""The figures that an edit of the study has given another meaning."""

from collections.abc import Iterable, Mapping
from typing import Any

FORMULA_KEYS = ("value", "count", "formula", "per", "scale")
# The keys of a table that choose or combine its rows.
ROW_KEYS = ("where", "aggregate")


def redefined(before: Mapping[str, Any], after: Mapping[str, Any], names: Iterable[str]) -> list[str]:
    """Those of the names, which may include "population", that two studies define differently."""
    tables = list(zip(before["tables"], after["tables"], strict=False))
    if before.get("confidential") != after.get("confidential") or any(
        old[key] != new[key] for old, new in tables for key in ROW_KEYS
    ):
        return list(names)
    old, new = _columns(before), _columns(after)
    moved = [name for name in old.keys() & new.keys() if old[name] != new[name]]
    return [
        name
        for name in names
        if (formula := _formula(after, name)) != _formula(before, name)
        or any(column in str(part) for column in moved for part in formula.values())
    ]


def _formula(study: Mapping[str, Any], name: str) -> dict[str, Any]:
    if name == "population":
        return {"value": study["population"]}
    keys = study["variables"].get(name, {}) if isinstance(study["variables"], dict) else {}
    given = {key: keys[key] for key in FORMULA_KEYS if keys.get(key) not in (None, 1)}
    if given.get("per") == "population":
        given["population"] = study["population"]
    return given if given.keys() & {"value", "count", "formula"} else given | {"value": name}


def _columns(study: Mapping[str, Any]) -> dict[str, Any]:
    """What the tables' `columns` say of each, without the keys that are not set."""
    named = {name: it for table in study["tables"] for name, it in (table["columns"] or {}).items()}
    return {
        name: {key: it[key] for key in it if it[key]} if isinstance(it, dict) else {"column": it}
        for name, it in named.items()
    }

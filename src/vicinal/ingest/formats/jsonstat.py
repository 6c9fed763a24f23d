"""JSON-stat 1 and 2.

pyjstat, the one library, had its last release in 2023. It drops `status`, units and roles, and builds every
row before its size can be checked.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from vicinal.errors import InputError, suggestion
from vicinal.ingest.formats.cells import Cells, Described, Grid
from vicinal.ingest.formats.cube import Dimension, cube_grid, cube_size, scattered
from vicinal.ingest.formats.files import damaged

ROLES = ("time", "geo", "metric")


def datasets_in(document: Any) -> dict[str, Any]:
    """By name: the document itself, or the datasets of a bundle or collection."""
    match document:
        case {"dimension": dict()}:
            return {"": document}
        case {"class": "collection", "link": {"item": list(items)}}:
            document = {f"#{at + 1}": item for at, item in enumerate(items)}
    named = document.items() if isinstance(document, dict) else ()
    return {name: item for name, item in named if isinstance(item, dict) and "dimension" in item}


def jsonstat_grids(datasets: dict[str, Any], sheet: str | None, origin: str) -> Iterator[Grid]:
    """The dataset that `sheet` names, or else each."""
    if sheet is not None and sheet not in datasets:
        raise InputError(f"{origin}: there is no `sheet` named {sheet!r}. {suggestion(sheet, datasets)}")
    for name in datasets if sheet is None else [sheet]:
        detected = {"sheet": name} if len(datasets) > 1 else {}
        try:
            grid = _grid(datasets[name], f"{origin}, dataset {name!r}" if detected else origin, detected)
        except InputError:
            raise
        except KeyError as error:
            raise damaged(origin, "JSON-stat", f"it lacks {error}") from None
        except (TypeError, ValueError, AttributeError, OverflowError) as error:
            raise damaged(origin, "JSON-stat", error) from None
        yield grid


def _grid(dataset: dict[str, Any], origin: str, detected: dict[str, str]) -> Grid:
    # Version 1 keeps the order, sizes and roles among the dimensions.
    frame = dataset if "id" in dataset and "size" in dataset else dataset["dimension"]
    roles = {name: role for role in ROLES for name in (frame.get("role") or {}).get(role) or ()}
    dimensions = [_dimension(name, dataset["dimension"][name], roles.get(name)) for name in frame["id"]]
    if [len(dimension.codes) for dimension in dimensions] != [int(size) for size in frame["size"]]:
        raise ValueError("`size` does not count the categories")
    if not dataset.get("value"):
        raise InputError(
            f"{origin}: the dataset has no values. It may be a table's metadata, or the reply to a query "
            "that selects nothing. Check the query."
        )
    size = cube_size(dimensions, origin)
    values = _cells(dataset["value"], size, "value").with_point()
    status = None
    if marks := dataset.get("status"):
        marks = [marks] if isinstance(marks, str) else marks
        flags = _cells(marks * size if isinstance(marks, list) and len(marks) == 1 else marks, size, "status")
        values = _with_symbols(values, flags)
        legend = ((dataset.get("extension") or {}).get("status") or {}).get("label") or {}
        status = ("status", flags, Described(labels=dict(legend))) if flags.filled.any() else None
    units = {unit for dimension in dimensions for unit in dimension.described.units.values()}
    measure = Described("measure", str(dataset.get("label") or ""), units.pop() if len(units) == 1 else "")
    return cube_grid(dimensions, ("value", values, measure), status, origin, format="JSON-stat", **detected)


def _dimension(name: str, dimension: dict[str, Any], role: Any) -> Dimension:
    category = dimension["category"]
    labels = {code.strip(): str(label) for code, label in (category.get("label") or {}).items() if label}
    index = category["index"] if "index" in category or len(labels) != 1 else list(labels)
    if isinstance(index, dict):
        if sorted(index.values()) != list(range(len(index))):
            raise ValueError(f"the positions of {name!r} have gaps or repeats")
        index = sorted(index, key=index.__getitem__)
    units = {
        code: str(text)
        for code, unit in (category.get("unit") or {}).items()
        if (text := unit.get("label") or unit.get("base") or unit.get("symbol"))
    }
    described = Described(
        "dimension", str(dimension.get("label") or ""), role=role, labels=labels, units=units
    )
    return Dimension(name, [str(code).strip() for code in index], described)


def _cells(entries: Any, size: int, name: str) -> Cells:
    """A list of every cell, or an object of some cells by position."""
    if isinstance(entries, dict):
        positions = np.fromiter(map(int, entries), np.int64, len(entries))
        if positions.min() < 0 or positions.max() >= size:
            raise ValueError(f"`{name}` has a position outside the {size:,} cells")
        return scattered(Cells.from_json(list(entries.values())), positions, size)
    if len(entries) != size:
        raise ValueError(f"`{name}` has {len(entries):,} entries for {size:,} cells")
    return Cells.from_json(entries)


def _with_symbols(values: Cells, flags: Cells) -> Cells:
    """A status such as ".." or "-" stands in place of an absent value, as it does in a printed table."""
    return values.replaced(~values.filled[values.index] & flags.matching(r"^[^\pL\pN]+$")[flags.index], flags)

"""Tables in JSON: JSON-stat, rows under a header (the US Census API) and records (OData)."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from vicinal.errors import InputError
from vicinal.ingest.formats.cells import Cells, Described, Grid
from vicinal.ingest.formats.files import damaged, no_sheets, not_a_table
from vicinal.ingest.formats.jsonstat import datasets_in, jsonstat_grids
from vicinal.ingest.limits import check_limit

NEXT_PAGE = ("@odata.nextLink", "odata.nextLink", "@nextLink", "__next")
ROW_COUNT = ("@odata.count", "odata.count", "@count", "__count")
FEW_RECORDS = 10
ERROR_KEYS = ("error", "odata.error", "errors", "warning")
MESSAGE_KEYS = ("message", "label", "detail", "title", "value")


def json_grids(text: str, sheet: str | None, origin: str) -> Iterator[Grid]:
    """The tables of a JSON document, told by its shape."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise damaged(origin, "JSON", error) from None
    if datasets := datasets_in(document):
        yield from jsonstat_grids(datasets, sheet, origin)
        return
    no_sheets(sheet, origin)
    match document:
        case [list(header), *rows]:
            yield _rows_grid(header, rows, origin)
        case {"value": list(records)}:
            yield _odata_grid(document, records, origin)
        case {"d": {"results": list(records)} as page}:
            yield _odata_grid(page, records, origin)
        case {"features": [{"attributes": _}, *_] as features} if not document.get("exceededTransferLimit"):
            records = [it.get("attributes") if isinstance(it, dict) else it for it in features]
            grid = _records_grid(records, origin, {"format": "Esri JSON"})
            yield replace(grid, columns=[cells.with_point() for cells in grid.columns])
        case {"d": list(records)} | list(records):
            yield _records_grid(records, origin, {"format": "JSON records"})
        case _:
            raise not_a_table(origin, "JSON", _error_text(document))


def _rows_grid(header: list[Any], rows: list[Any], origin: str) -> Grid:
    _check_shape(len(rows), len(header), origin)
    for number, row in enumerate(rows, 2):
        if not isinstance(row, list) or len(row) != len(header):
            raise damaged(origin, "JSON", f"row {number} does not have the header's {len(header)} cells")
    cells = list(chain.from_iterable(rows))
    columns = [
        (str(name), Cells.from_json(cells[at :: len(header)]).with_point(), Described())
        for at, name in enumerate(header)
    ]
    return Grid.from_columns(columns, origin, {"format": "JSON rows"})


def _odata_grid(page: dict[str, Any], records: list[Any], origin: str) -> Grid:
    stated = next((str(page[key]) for key in ROW_COUNT if key in page), "")
    if any(page.get(key) for key in NEXT_PAGE) or (stated.isdecimal() and int(stated) > len(records)):
        raise InputError(
            f"{origin}: this is one page of a longer table, with {len(records):,} of its rows. Give the "
            "service's address as `source`, so that every page is fetched."
        )
    grid = _records_grid(records, origin, {"format": "OData"})
    return replace(grid, columns=[cells.with_point() for cells in grid.columns])


def _records_grid(records: list[Any], origin: str, detected: dict[str, str]) -> Grid:
    if not all(isinstance(record, dict) for record in records):
        raise not_a_table(origin, "JSON")
    for name, value in records[0].items() if records else ():
        if _inner_records(value) > max(len(records), FEW_RECORDS):
            raise InputError(
                f"{origin}: its rows are nested inside {name!r}, and nested JSON is not read. Download the "
                "table as CSV or JSON-stat, or save those rows as a plain list of records."
            )
    keys = dict.fromkeys(chain.from_iterable(records))
    names = [name for name in keys if not name.startswith(("@", "odata.", "__")) and "@odata." not in name]
    _check_shape(len(records), len(names), origin)
    columns = [(name, Cells.from_json([row.get(name) for row in records]), Described()) for name in names]
    return Grid.from_columns(columns, origin, detected)


def _inner_records(value: Any) -> int:
    """The length of the longest list of records that it is, or has as a member."""
    members = value.values() if isinstance(value, dict) else [value]
    lists = (member for member in members if isinstance(member, list))
    return max((sum(isinstance(item, dict) for item in items) for items in lists), default=0)


def _check_shape(height: int, width: int, origin: str) -> None:
    if not height * width:
        raise InputError(f"{origin}: the table has no rows. Check the query that it came from.")
    check_limit("columns", width, origin)
    check_limit("cells", height * width, origin)


def _error_text(node: Any, keys: tuple[str, ...] = (*ERROR_KEYS, "message", "detail", "title")) -> str:
    """The words of a service's error, however deep it wraps them."""
    while isinstance(node, dict | list) and node:
        node = node[0] if isinstance(node, list) else next((node[key] for key in keys if node.get(key)), "")
        keys = MESSAGE_KEYS
    return node if isinstance(node, str) else ""

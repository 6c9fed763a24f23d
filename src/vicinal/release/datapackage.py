"""datapackage.json: the tables of a release as a Frictionless Tabular Data Package."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from vicinal.data.tables import Column, Table
from vicinal.files import write_json
from vicinal.release.csv_tables import columns_of, header_of
from vicinal.release.folders import Release

DATAPACKAGE = "datapackage.json"
FIELD_TYPES = {str: "string", float: "number", int: "integer", bool: "boolean"}
# Readers would otherwise guess it from the first rows.
DIALECT = {"delimiter": ",", "lineTerminator": "\n", "doubleQuote": True, "skipInitialSpace": False}


def write_datapackage(title: str | None, tables: Iterable[Table], folder: Path) -> None:
    """Describe the files of `folder`/tables."""
    paths = ((table, Release(folder).path_of(table.name)) for table in tables)
    resources = [resource(table, columns_of(path), path.suffix == ".gz") for table, path in paths]
    write_json(folder / DATAPACKAGE, datapackage(title, resources))


def datapackage(title: str | None, resources: Sequence[dict[str, Any]]) -> dict[str, Any]:
    named = {"title": title} if title else {}
    return {"profile": "tabular-data-package", "name": "vicinal-release", **named, "resources": resources}


def resource(table: Table, names: Sequence[str], compressed: bool = False) -> dict[str, Any]:
    """The description of a table that has these columns."""
    fields = []
    for column, written in zip(map(table.__getitem__, names), header_of(names), strict=True):
        field = {"name": written, "type": FIELD_TYPES[column.plain_type], "description": column.meaning}
        fields.append(field | ({"constraints": {"enum": column.codes}} if column.codes else {}))
    return {
        "profile": "tabular-data-resource",
        "name": table.name,
        "path": f"tables/{table.name}.csv" + ".gz" * compressed,
        **({"compression": "gz"} if compressed else {}),
        "description": table.meaning,
        "format": "csv",
        "mediatype": "text/csv",
        "encoding": "utf-8",
        "dialect": DIALECT,
        "schema": {"fields": fields} | ({"primaryKey": list(table.keys)} if table.keys else {}),
    }


def described(resource: dict[str, Any], names: Sequence[str]) -> Table:
    """The table that a resource describes, given the names of its columns."""
    types = {word: kind for kind, word in FIELD_TYPES.items()}
    fields = zip(names, resource["schema"]["fields"], strict=True)
    return Table(resource["name"], "", [Column(name, types[field["type"]]) for name, field in fields])

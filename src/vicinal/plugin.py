"""All that an analysis of your own imports. Names that need pandas are imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vicinal.analyses.declaration import Analysis
from vicinal.data.tables import ID, VARIABLE, Column, Table, Watch
from vicinal.errors import InputError, NotApplicableError
from vicinal.report import document as blocks
from vicinal.study.section import Section as Settings

if TYPE_CHECKING:
    from vicinal.data.dataset import Dataset
    from vicinal.data.joint import Joint
    from vicinal.report.chapter import CellNote, Change, Chapter, Comparison, Field, PlaceNotes
    from vicinal.report.maps.layer import Layer
    from vicinal.weights.adjacency import Adjacency

__all__ = [
    "ID",
    "VARIABLE",
    "Adjacency",
    "Analysis",
    "CellNote",
    "Change",
    "Chapter",
    "Column",
    "Comparison",
    "Dataset",
    "Field",
    "InputError",
    "Joint",
    "Layer",
    "NotApplicableError",
    "PlaceNotes",
    "Settings",
    "Table",
    "Watch",
    "blocks",
]

_HOMES = {
    "Adjacency": "weights.adjacency",
    "Dataset": "data.dataset",
    "Joint": "data.joint",
    "Layer": "report.maps.layer",
    **dict.fromkeys(["CellNote", "Change", "Chapter", "Comparison", "Field", "PlaceNotes"], "report.chapter"),
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"vicinal.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'vicinal.plugin' has no attribute {name!r}")

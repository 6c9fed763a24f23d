"""A published release, as the report reads a run."""

import io

import geopandas
import pandas as pd
import pyarrow as pa
from pydantic import BaseModel

from vicinal.analyses.chapters import report_chapters
from vicinal.analyses.registry import Registry
from vicinal.release.opened import LazyTables, OpenedRelease
from vicinal.report.chapter import Chapter
from vicinal.report.long_tables import wanted_columns
from vicinal.report.maps.outline import Outline, draw_outline
from vicinal.report.results import Results
from vicinal.report.stored import Shapes


def release_results(release: OpenedRelease, registry: Registry) -> tuple[Results, list[type[Chapter]]]:
    """With its chapters. An older release lacks some analyses, and has the defaults of later keys."""
    provenance = release.provenance
    defaults = {name: field.default for name, field in registry.study.model_fields.items()}
    study = {key: it.model_dump() if isinstance(it, BaseModel) else it for key, it in defaults.items()}
    absent = [it.name for it in registry if not any(table.name in release.tables for table in it.tables)]
    provenance = provenance | {
        "study": study | provenance["study"],
        "skipped": provenance.get("skipped", {}) | dict.fromkeys(absent, ""),
    }
    chapters = report_chapters(registry, provenance)
    wanted = wanted_columns(chapter.columns for chapter in chapters)

    def read(name: str) -> pd.DataFrame:
        """With the types that the report gets from a run: none is nullable."""
        table = pa.Table.from_pandas(release.read(name, wanted.get(name)), preserve_index=False)
        frame: pd.DataFrame = table.to_pandas(ignore_metadata=True)
        return frame

    names = {*release.tables, *registry.of(provenance["study"]).tables} - ({"series"} - {*release.tables})
    return Results(LazyTables(names, read), provenance), chapters


def release_outline(release: OpenedRelease) -> Outline:
    return outline_of(geopandas.read_file(release.units_file(), columns=[]).geometry)


def outline_of(geometry: geopandas.GeoSeries) -> Outline:
    shapes = io.BytesIO()
    geometry.to_frame("geometry").to_parquet(shapes, index=False)
    return draw_outline(Shapes(shapes))

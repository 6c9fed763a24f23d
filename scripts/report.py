from typing import TYPE_CHECKING

from vicinal import _startup  # noqa: F401
from vicinal.analyses.chapters import report_chapters
from vicinal.analyses.plugins import load_plugins
from vicinal.analyses.registry import Registry
from vicinal.pipeline.job import running
from vicinal.pipeline.store import Tables
from vicinal.release.main_tables import write_main_tables
from vicinal.report.geopackage import write_geopackage
from vicinal.report.publish import Report
from vicinal.report.render.logo import read_logo
from vicinal.report.results import Results
from vicinal.report.stored import Shapes, reader

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    provenance = job.load("provenance")
    chapters = report_chapters(Registry(load_plugins(snakemake.config["plugins"])), provenance)
    tables = Tables(job.folders("results"), reader(chapter.columns for chapter in chapters))
    results = Results(tables, provenance)
    outline = job.load("outline")
    report = Report(results, outline, chapters, read_logo(job.file("logo")))
    shapes = Shapes(job.folders("geometry")[0].path / "geometry.parquet")
    write_geopackage(report.context, shapes, job.output.files() / "units.gpkg")
    write_main_tables(report.context, job.output.files() / "tables.xlsx")
    # Last, since what the pages prepare stays in memory.
    report.write_pages(job.output.files())

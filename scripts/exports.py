from typing import TYPE_CHECKING

from vicinal import _startup  # noqa: F401
from vicinal.analyses.chapters import report_chapters
from vicinal.analyses.plugins import load_plugins
from vicinal.analyses.registry import Registry
from vicinal.pipeline.job import running
from vicinal.pipeline.store import Tables
from vicinal.release.compression import zip_file
from vicinal.release.folders import UNITS_FILE
from vicinal.release.main_tables import write_main_tables
from vicinal.report.chapter import Context
from vicinal.report.geopackage import write_geopackage
from vicinal.report.results import Results
from vicinal.report.stored import Shapes, reader

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    provenance = job.load("provenance")
    chapters = report_chapters(Registry(load_plugins(snakemake.config["plugins"])), provenance)
    tables = Tables(job.folders("results"), reader(chapter.columns for chapter in chapters))
    context = Context(Results(tables, provenance), chapters)
    shapes = Shapes(job.folders("geometry")[0].path / "geometry.parquet")
    write_geopackage(context, shapes, job.output.files() / UNITS_FILE)
    if provenance["compressed"]:
        zip_file(job.output.files() / UNITS_FILE)
    write_main_tables(context, job.output.files() / "tables.xlsx")

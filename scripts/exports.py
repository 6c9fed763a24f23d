from typing import TYPE_CHECKING

from vicinal import _startup  # noqa: F401
from vicinal.pipeline.job import running
from vicinal.pipeline.reporting import run_results
from vicinal.release.compression import zip_file
from vicinal.release.folders import UNITS_FILE
from vicinal.release.main_tables import write_main_tables
from vicinal.report.chapter import Context
from vicinal.report.geopackage import write_geopackage
from vicinal.report.stored import Shapes

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    context = Context(*run_results(job, snakemake.config["plugins"]))
    shapes = Shapes(job.folders("geometry")[0].path / "geometry.parquet")
    write_geopackage(context, shapes, job.output.files() / UNITS_FILE)
    if context.results.provenance["compressed"]:
        zip_file(job.output.files() / UNITS_FILE)
    write_main_tables(context, job.output.files() / "tables.xlsx")

from typing import TYPE_CHECKING

from vicinal.analyses.chapters import report_chapters
from vicinal.analyses.plugins import load_plugins
from vicinal.analyses.registry import Registry
from vicinal.pipeline.job import running
from vicinal.pipeline.store import Tables
from vicinal.report.publish import Report
from vicinal.report.render.logo import read_logo
from vicinal.report.results import Results
from vicinal.report.stored import read_table

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    tables = Tables(job.folders("results"), read_table)
    results = Results(tables, job.load("provenance"))
    outline = job.load("outline")
    chapters = report_chapters(Registry(load_plugins(snakemake.config["plugins"])), results.provenance)
    Report(results, outline, chapters, read_logo(job.file("logo"))).write_print(job.output.files())

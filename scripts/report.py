from typing import TYPE_CHECKING

from vicinal import _startup  # noqa: F401
from vicinal.analyses.chapters import report_chapters
from vicinal.analyses.plugins import load_plugins
from vicinal.analyses.registry import Registry
from vicinal.pipeline.job import running
from vicinal.pipeline.store import Tables
from vicinal.report.publish import Report
from vicinal.report.render.logo import read_logo
from vicinal.report.results import Results
from vicinal.report.stored import reader

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    provenance = job.load("provenance")
    chapters = report_chapters(Registry(load_plugins(snakemake.config["plugins"])), provenance)
    tables = Tables(job.folders("results"), reader(chapter.columns for chapter in chapters))
    results = Results(tables, provenance)
    outline = job.load("outline")
    report = Report(results, outline, chapters, read_logo(job.file("logo")))
    report.write_pages(job.output.files())

"""A run as the jobs that write the report's files see it."""

from collections.abc import Sequence

from vicinal.analyses.chapters import report_chapters
from vicinal.analyses.plugins import load_plugins
from vicinal.analyses.registry import Registry
from vicinal.pipeline.job import Job
from vicinal.pipeline.store import Tables
from vicinal.report.chapter import Chapter
from vicinal.report.long_tables import RunTables
from vicinal.report.results import Results


def run_results(job: Job, plugins: Sequence[str]) -> tuple[Results, list[type[Chapter]]]:
    """With their chapters."""
    provenance, tables = job.load("provenance"), Tables(job.folders("results"))
    chapters = report_chapters(Registry(load_plugins(plugins)), provenance)
    return Results(RunTables(tables, tables.paths, (it.columns for it in chapters)), provenance), chapters

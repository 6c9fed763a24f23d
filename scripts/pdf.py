from typing import TYPE_CHECKING

from vicinal import _startup  # noqa: F401
from vicinal.pipeline.job import running
from vicinal.pipeline.reporting import run_results
from vicinal.report.publish import Report
from vicinal.report.render.logo import read_logo

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    results, chapters = run_results(job, snakemake.config["plugins"])
    outline = job.load("outline")
    Report(results, outline, chapters, read_logo(job.file("logo"))).write_print(job.output.files())

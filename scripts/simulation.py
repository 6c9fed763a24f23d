from typing import TYPE_CHECKING

from vicinal import _startup  # noqa: F401

# isort: split
import pandas as pd

from vicinal.pipeline.job import running
from vicinal.simulation.page import render_page
from vicinal.simulation.summary import summarise

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    rows = pd.concat(job.load_each("rows"), ignore_index=True)
    summary = summarise(rows)
    page = render_page(job.params.kind, summary, job.params.seed, job.params.page["title"])
    (job.output.files() / "report.html").write_text(page, encoding="utf-8")
    job.output.publish(summary=summary, replicates=rows)

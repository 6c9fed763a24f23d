from dataclasses import replace
from typing import TYPE_CHECKING

from vicinal import _startup  # noqa: F401
from vicinal.data.dataset import PLAIN_VARIABLE, decision_rows
from vicinal.files import write_json
from vicinal.pipeline.job import running
from vicinal.pipeline.periods import INDEX_FILE, PERIOD_FOLDER
from vicinal.pipeline.store import save_by_content

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    dataset = job.load("dataset")
    folders = {}
    for period in (*dataset.earlier, dataset):
        # The other columns tell how the variables were formed, and may count other periods' cells.
        alone = replace(
            period,
            earlier=(),
            order=None,
            decisions=decision_rows(),
            variables=period.variables[["label", *PLAIN_VARIABLE]],
        )
        folders[period.period] = save_by_content(job.outdir.work, PERIOD_FOLDER, dataset=alone).name
    write_json(job.output.path / INDEX_FILE, {"cells": dataset.values.size, "folders": folders})

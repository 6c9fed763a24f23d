from typing import TYPE_CHECKING

from vicinal import _startup  # noqa: F401
from vicinal.analyses.history.earlier import verdicts_of
from vicinal.dependence.options import Options
from vicinal.pipeline.job import running
from vicinal.pipeline.store import load

# isort: split

import pandas as pd

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    adjacency, options = job.load("adjacency"), Options(**job.params.options)
    found = [verdicts_of(load([folder], "dataset"), adjacency, options) for folder in job.folders("dataset")]
    job.output.save(earlier_verdicts=pd.concat(found, ignore_index=True))

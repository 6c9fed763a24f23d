from typing import TYPE_CHECKING

import pandas as pd

from vicinal.dependence.corrections import with_q_values
from vicinal.fragility.verdicts import verdicts
from vicinal.pipeline.handover import Units
from vicinal.pipeline.job import running
from vicinal.pipeline.neighbours import read_adjacency
from vicinal.pipeline.store import merged
from vicinal.stein.noise import noise_table

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    tables, outliers = merged(job.folders("tests")), job.folder("outliers")
    tables["autocorrelation"] = with_q_values(tables["autocorrelation"], job.settings["correction"])
    tables |= verdicts(
        tables["autocorrelation"],
        tables["resistance"],
        tables["witnesses"],
        pd.concat([tables["sensitivity"], outliers.table("sensitivity")], ignore_index=True),
        tables.pop("suspects"),
        job.settings["alpha"],
        job.settings["correction"],
    )
    units = Units.read(job.folder("units"))
    noise = noise_table(
        units.counts,
        units.bases,
        units.models,
        read_adjacency(job.folder("weights")),
        job.folder("boundaries").frame("points"),
        outliers.table("outliers"),
        tables.pop("null_checks"),
    )
    job.output.publish(**tables, noise=noise)

from typing import TYPE_CHECKING

import pandas as pd

from vicinal.dependence.doubts import settle
from vicinal.dependence.options import Options
from vicinal.dependence.rates import adjusted_values
from vicinal.dependence.sizes import size_frame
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
    units, adjacency = Units.read(job.folder("units")), read_adjacency(job.folder("weights"))
    options = Options(**job.settings["options"], study_variables=len(units.variables))
    tables["autocorrelation"] = settle(
        tables["autocorrelation"],
        adjusted_values(units.values, units.counts, units.bases, units.models),
        units.values,
        adjacency,
        options,
        size_frame(units.values, units.population, units.bases, units.models),
    )
    tables |= verdicts(
        tables["autocorrelation"],
        tables["resistance"],
        tables["witnesses"],
        pd.concat([tables["sensitivity"], outliers.table("sensitivity")], ignore_index=True),
        tables.pop("suspects"),
        options.alpha,
        options.correction,
    )
    noise = noise_table(
        units.counts,
        units.bases,
        units.models,
        adjacency,
        job.folder("boundaries").frame("points"),
        outliers.table("outliers"),
        tables.pop("null_checks"),
    )
    job.output.publish(**tables, noise=noise)

from typing import TYPE_CHECKING

import pandas as pd

from vicinal.dependence.doubts import settle
from vicinal.dependence.options import Options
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

    def retest(names: pd.Index, longer: Options) -> pd.DataFrame:
        # Most runs have no close call, and need not import numba.
        from vicinal.dependence.global_tests import global_tests
        from vicinal.dependence.rates import adjusted_values
        from vicinal.dependence.sizes import size_frame

        values = units.values[names]
        adjusted = adjusted_values(values, units.counts, units.bases, units.models)
        sizes = size_frame(values, units.population, units.bases, units.models)
        return global_tests(adjusted, values, adjacency, longer, sizes=sizes)[0]

    tables["autocorrelation"] = settle(tables["autocorrelation"], options, retest)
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

from typing import TYPE_CHECKING

from vicinal.dependence.rates import adjusted_values
from vicinal.dependence.sizes import size_frame
from vicinal.dependence.tables import dependence_tables
from vicinal.fragility.tables import fragility_tables
from vicinal.pipeline.handover import Units
from vicinal.pipeline.job import running
from vicinal.pipeline.neighbours import read_adjacency, read_other_adjacencies
from vicinal.stein.null import null_check

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    settings, options, weights = job.settings, job.settings["options"], job.folder("weights")
    units = Units.read(job.folder("units"), settings["batch"], settings["batches"])
    if len(units.variables):
        adjacency = read_adjacency(weights)
        adjusted = adjusted_values(units.values, units.counts, units.bases, units.models)
        sizes = size_frame(units.values, units.population, units.bases, units.models)
        common = {"style": settings["style"], "seed": settings["seed"]}
        size = job.folder("units").value("size")
        tests = dependence_tables(
            units.values,
            adjusted,
            adjacency,
            sizes=sizes,
            **options,
            **common,
            study_variables=size["variables"],
        )
        null_checks = null_check(tests.pop("null_draws"), alternative=options["alternative"])
        fragility = fragility_tables(
            units.values,
            adjusted,
            units.counts,
            units.bases,
            units.models,
            adjacency,
            read_other_adjacencies(weights),
            tests["autocorrelation"],
            tests["local_moran"],
            sizes=sizes,
            **{key: options[key] for key in ("alpha", "alternative", "trim")},
            **common,
        )
        job.output.publish(**tests, **fragility, null_checks=null_checks)

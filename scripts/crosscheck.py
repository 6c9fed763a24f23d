from typing import TYPE_CHECKING

from vicinal.dependence.crosscheck import crosscheck
from vicinal.dependence.hot_spots import hot_spots
from vicinal.dependence.rates import adjusted_values
from vicinal.pipeline.handover import Units
from vicinal.pipeline.job import running
from vicinal.pipeline.neighbours import read_adjacency
from vicinal.pipeline.store import merged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    settings = job.settings
    units, adjacency = Units.read(job.folder("units")), read_adjacency(job.folder("weights"))
    adjusted = adjusted_values(units.values, units.counts, units.bases, units.models)
    ours = merged(job.folders("tests"), ["autocorrelation", "local_moran"])
    job.output.publish(
        crosscheck=crosscheck(
            units.values,
            adjusted,
            adjacency,
            ours["autocorrelation"],
            settings["style"],
            settings["alternative"],
        ),
        hot_spots=hot_spots(ours["local_moran"], adjacency),
    )

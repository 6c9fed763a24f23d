from typing import TYPE_CHECKING

from vicinal.covariance.rare import size_effects
from vicinal.covariance.tables import covariance_tables
from vicinal.outliers.joint import prepare
from vicinal.pipeline.handover import Units
from vicinal.pipeline.job import running
from vicinal.pipeline.neighbours import read_adjacency

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    units, points = Units.read(job.folder("units")), job.folder("boundaries").frame("points")
    prepared = prepare(*units.joint(job.settings["joint"]))
    effects = size_effects(units.values, prepared.transforms, units.bases, units.population)
    transformed = prepared.values - effects @ prepared.loadings
    adjacency = read_adjacency(job.folder("weights"))
    job.output.publish(
        **covariance_tables(
            transformed, points, units.population, adjacency, values=units.values, **job.settings["options"]
        )
    )

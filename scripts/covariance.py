from typing import TYPE_CHECKING

from vicinal.covariance.tables import covariance_tables
from vicinal.outliers.joint import prepare
from vicinal.pipeline.handover import Units
from vicinal.pipeline.job import running
from vicinal.pipeline.neighbours import read_adjacency

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    units, points = Units.read(job.folder("units")), job.folder("boundaries").frame("points")
    transformed = prepare(*units.joint(job.settings["joint"])).values
    adjacency = read_adjacency(job.folder("weights"))
    job.output.publish(
        **covariance_tables(transformed, points, units.population, adjacency, **job.settings["options"])
    )

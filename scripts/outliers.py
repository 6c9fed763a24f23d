from typing import TYPE_CHECKING

from vicinal.outliers.joint import prepare
from vicinal.outliers.tables import outlier_tables
from vicinal.pipeline.handover import Units
from vicinal.pipeline.job import running

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    units, points = Units.read(job.folder("units")), job.folder("boundaries").frame("points")
    prepared = prepare(*units.joint(job.settings["joint"]))
    job.output.save(variables=prepared.variables)
    job.output.publish(
        **outlier_tables(prepared, units.values, points, units.population, **job.settings["options"])
    )

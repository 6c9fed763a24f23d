from typing import TYPE_CHECKING

from vicinal.pipeline.handover import Units
from vicinal.pipeline.job import running
from vicinal.pipeline.neighbours import read_adjacency
from vicinal.simulation.batches import run_batch
from vicinal.simulation.sites import Sites

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    settings, sites = job.settings, None
    if job.folders("units"):
        units, points = Units.read(job.folder("units")), job.folder("boundaries").frame("points")
        values, variables, _, bases, population, compositions = units.joint(settings["joint"])
        adjacency = read_adjacency(job.folder("weights"))
        sites = Sites(points, adjacency, values, population, variables, bases, compositions)
    job.output.save(rows=run_batch(settings["kind"], sites, settings["seed"], range(*settings["replicates"])))

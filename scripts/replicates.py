from typing import TYPE_CHECKING

from vicinal.pipeline.job import running
from vicinal.simulation.batches import run_batch
from vicinal.simulation.sites import Sites

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    params, sites = job.params, None
    if job.folders("dataset"):
        dataset = job.load("dataset").described(transform=params.transforms)
        sites = Sites(
            job.load("points"),
            job.load("adjacency"),
            dataset.values,
            dataset.population,
            dataset.variables,
            dataset.bases,
            params.compositions,
        )
    job.output.save(rows=run_batch(params.kind, sites, params.seed, range(*params.replicates)))

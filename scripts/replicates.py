from typing import TYPE_CHECKING

from vicinal import _startup  # noqa: F401
from vicinal.data.dataset import Dataset
from vicinal.pipeline.job import running
from vicinal.simulation.batches import run_batch
from vicinal.simulation.sites import Sites

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    params, sites = job.params, None
    if job.folders("dataset"):
        dataset = job.load("dataset").described(transform=params.transforms)
        dataset = Dataset.of(dataset, compositions=params.compositions)
        sites = Sites(job.load("points"), job.load("adjacency"), dataset)
    job.output.save(rows=run_batch(params.kind, sites, params.seed, range(*params.replicates)))

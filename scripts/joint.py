from typing import TYPE_CHECKING

from vicinal.data.joint import prepare
from vicinal.pipeline.job import running

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    dataset = job.load("dataset").described(transform=job.params.transforms)
    joint = prepare(
        dataset.values,
        dataset.variables,
        dataset.counts,
        dataset.bases,
        dataset.population,
        job.params.compositions,
    )
    job.output.save(joint=joint, joint_variables=joint.variables)

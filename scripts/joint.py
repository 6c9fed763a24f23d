from typing import TYPE_CHECKING

from vicinal import _startup  # noqa: F401
from vicinal.data.dataset import Dataset
from vicinal.data.joint import joint_variables
from vicinal.pipeline.job import running

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    dataset = job.load("dataset").described(transform=job.params.transforms)
    joint = joint_variables(Dataset.of(dataset, compositions=job.params.compositions))
    job.output.save(joint=joint, joint_variables=joint.variables)

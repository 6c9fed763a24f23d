from typing import TYPE_CHECKING

from vicinal.pipeline.analysis import analyse
from vicinal.pipeline.job import running

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    analyse(job, snakemake.config["plugins"])

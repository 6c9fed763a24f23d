from typing import TYPE_CHECKING

from vicinal import _startup  # noqa: F401
from vicinal.pipeline.analysis import analyse, imported
from vicinal.pipeline.job import running

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

analysis = imported(snakemake.params.analysis["name"], snakemake.config["plugins"])
with running(snakemake) as job:
    analyse(analysis, job)

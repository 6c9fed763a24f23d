from typing import TYPE_CHECKING

from vicinal import _startup  # noqa: F401
from vicinal.analyses.suspects.tables import SUSPECTS
from vicinal.pipeline.job import running
from vicinal.pipeline.suspects import suspects_of

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    found = suspects_of(
        job.load("dataset"),
        job.load("points"),
        job.load("broken_rules"),
        job.params.study,
        job.outdir.release(job.params.previous),
    )
    job.output.publish([SUSPECTS], suspects=found)

from typing import TYPE_CHECKING

from vicinal.pipeline.job import running
from vicinal.report.maps.outline import draw_outline

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    draw_outline(job.folder("boundaries").shapes().geometry).save(job.output.path / "outline.npz")

from typing import TYPE_CHECKING

from vicinal import _startup  # noqa: F401
from vicinal.pipeline.job import running
from vicinal.report.maps.outline import draw_outline
from vicinal.report.stored import Shapes

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    shapes = Shapes(job.folders("geometry")[0].path / "geometry.parquet")
    job.output.save(outline=draw_outline(shapes))

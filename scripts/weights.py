from typing import TYPE_CHECKING

from vicinal.pipeline.job import running
from vicinal.pipeline.neighbours import save_adjacencies
from vicinal.pipeline.weights import study_neighbours
from vicinal.weights.gal import write_gal

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    spec, boundaries = job.settings["spec"], job.folder("boundaries")
    geometry, points = boundaries.shapes().geometry, boundaries.frame("points")
    chosen, others = study_neighbours(spec, geometry, points, job.file("gal"))
    save_adjacencies(job.output, chosen, others)
    job.output.publish(neighbours=chosen.links(spec["style"]), neighbourhoods=chosen.components())
    write_gal(chosen, job.output.files() / "weights.gal")

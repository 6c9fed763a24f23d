from typing import TYPE_CHECKING

from vicinal import _startup  # noqa: F401
from vicinal.data.input_tables import INPUTS
from vicinal.pipeline.job import running
from vicinal.pipeline.weights import study_neighbours
from vicinal.weights.gal import write_gal

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    spec = job.params.spec
    chosen, others = study_neighbours(
        spec, job.load("geometry").geometry, job.load("points"), job.file("gal")
    )
    job.output.save(adjacency=chosen, other_adjacencies=others)
    job.output.publish(INPUTS, neighbours=chosen.links(spec["style"]), neighbourhoods=chosen.components())
    write_gal(chosen, job.output.files() / "weights.gal")

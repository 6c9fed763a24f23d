from typing import TYPE_CHECKING

from vicinal import _startup  # noqa: F401
from vicinal.data.input_tables import INPUTS
from vicinal.ingest.maps.boundaries import read_boundaries
from vicinal.ingest.maps.geoparquet import write_shapes
from vicinal.pipeline.job import running
from vicinal.study.sources import Boundaries
from vicinal.weights.ground import ground_points

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    spec = Boundaries.model_validate(job.params.spec)
    found = read_boundaries(job.file("source"), spec, job.params.source["label"])
    points = ground_points(found.shapes.geometry)
    write_shapes(found.shapes, job.output.path / "geometry.parquet")
    job.output.save(places=found.columns, points=points, detected=found.detected)
    job.output.publish(INPUTS, shapes=found.audit, other_names=found.other_names())

from typing import TYPE_CHECKING

from vicinal.pipeline.job import running
from vicinal.pipeline.store import Tables
from vicinal.report.geopackage import write_geopackage
from vicinal.report.maps.outline import Outline
from vicinal.report.publish import write_report
from vicinal.report.results import Results

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    results = Results(Tables(job.folders("results")), job.folder("provenance").value("provenance"))
    outline = Outline.load(job.folder("outline").path / "outline.npz")
    write_report(results, outline, job.output.files(), job.file("logo"))
    write_geopackage(results, job.folder("boundaries").shapes().geometry, job.output.files() / "units.gpkg")

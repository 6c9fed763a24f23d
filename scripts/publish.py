from pathlib import Path
from typing import TYPE_CHECKING

from vicinal import _startup  # noqa: F401
from vicinal.ingest.sources.gather import remember
from vicinal.pipeline.job import running
from vicinal.release.naming import made_release, named
from vicinal.release.pruning import prune_work
from vicinal.release.publish import publish

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    provenance = job.load("provenance")
    release = made_release(job.outdir, provenance["fingerprint"], provenance["previous"])
    publish(job.outdir, named(provenance, release), [folder.files() for folder in job.folders("files")])
    remember(job.params.downloads, job.outdir.inputs)
    prune_work(
        job.outdir, "(?!replicates-|simulation-).+", [*job.params.current, Path(snakemake.output[0]).name]
    )

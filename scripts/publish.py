from pathlib import Path
from typing import TYPE_CHECKING

from vicinal import _startup  # noqa: F401
from vicinal.analyses.plugins import load_plugins
from vicinal.analyses.registry import Registry
from vicinal.ingest.sources.gather import remember
from vicinal.pipeline.job import running
from vicinal.pipeline.store import Tables
from vicinal.release.naming import find_release, named
from vicinal.release.pruning import prune_work
from vicinal.release.publish import publish

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    registry = Registry(load_plugins(snakemake.config["plugins"]))
    files = [path for folder in job.folders("files") for path in folder.files().iterdir()]
    tables = Tables(job.folders("results")).paths
    provenance = job.load("provenance")
    release, _ = find_release(job.outdir, provenance["fingerprint"])
    publish(job.outdir, named(provenance, release), tables, files, registry.tables)
    remember(job.params.downloads, job.outdir.inputs)
    prune_work(
        job.outdir, "(?!replicates-|simulation-).+", [*job.params.current, Path(snakemake.output[0]).name]
    )

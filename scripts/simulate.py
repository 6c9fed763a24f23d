from pathlib import Path
from typing import TYPE_CHECKING

from vicinal.pipeline.store import Folder, Tables
from vicinal.release.folders import OutputFolder
from vicinal.release.pruning import prune_work
from vicinal.release.publish import publish_simulation

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

result = Folder(Path(snakemake.input.result[0]))
outdir = OutputFolder(result.path.parent.parent)
version = result.path.name.rpartition("-")[2]
publish_simulation(outdir, snakemake.params.kind, version, Tables([result]).paths, result.files().iterdir())
current = [*snakemake.params.batches, result.path.name]
prune_work(outdir, f"(replicates|simulation)-{snakemake.params.kind}.*", current)

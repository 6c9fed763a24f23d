from typing import TYPE_CHECKING

from vicinal import _startup  # noqa: F401
from vicinal.analyses.plugins import load_plugins
from vicinal.analyses.registry import Registry
from vicinal.pipeline.job import running
from vicinal.pipeline.store import Tables
from vicinal.release.compression import gzip_file
from vicinal.release.csv_tables import write_tables
from vicinal.release.datapackage import write_datapackage

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    declared = Registry(load_plugins(snakemake.config["plugins"])).tables
    provenance, paths = job.load("provenance"), Tables(job.folders("results")).paths
    tables, folder = [declared[name] for name in sorted(paths)], job.output.files()
    write_tables(paths, folder)
    for table in tables:
        if table.bulky and provenance["compressed"]:
            gzip_file(folder / "tables" / f"{table.name}.csv")
    write_datapackage(provenance["study"]["title"], tables, folder)

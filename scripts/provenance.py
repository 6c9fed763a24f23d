from typing import TYPE_CHECKING

import pandas as pd

from vicinal.analyses.registry import Registry
from vicinal.pipeline.declared import declared
from vicinal.pipeline.installed import versions
from vicinal.pipeline.job import running
from vicinal.pipeline.store import Tables
from vicinal.release.changes import changes
from vicinal.release.guard import check_against
from vicinal.release.provenance import provenance_of
from vicinal.release.variables import variables_table
from vicinal.release.watched import compared_columns

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    plan = job.params.plan
    provenance = provenance_of(plan, job.load_each("detected"), versions())
    forms = Registry().tables
    compared = {name: compared_columns(table, *table.watch) or None for name, table in forms.items()}
    tables = Tables(job.folders("results"), lambda path: pd.read_parquet(path, columns=compared[path.stem]))
    previous = job.outdir.release(plan["previous"])
    if previous and job.params.guarded:
        check_against(previous, provenance, tables["units"])
    changed = changes(previous, tables, provenance, forms.values())
    dataset = job.load("dataset").described(
        **{key: declared(plan["study"], key) for key in ("label", "unit")}
    )
    variables = variables_table(dataset.variables, job.load("joint_variables"))
    job.output.save(
        provenance=provenance | {"changes": changed["kind"].value_counts().sort_index().to_dict()}
    )
    job.output.publish(forms.values(), changes=changed, variables=variables)

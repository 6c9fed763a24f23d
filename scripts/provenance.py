from typing import TYPE_CHECKING

import pandas as pd

from vicinal.pipeline.declared import declared
from vicinal.pipeline.installed import versions
from vicinal.pipeline.job import running
from vicinal.pipeline.store import Tables
from vicinal.release.changes import FINDINGS, changes
from vicinal.release.guard import check_against
from vicinal.release.provenance import provenance_of
from vicinal.release.variables import variables_table

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    plan = job.params.plan
    provenance = provenance_of(plan, job.load_each("detected"), versions())
    tables = Tables(
        job.folders("results"), lambda path: pd.read_parquet(path, columns=FINDINGS.get(path.stem))
    )
    previous = job.outdir.release(plan["previous"])
    if previous and job.params.guarded:
        check_against(previous, provenance, tables["units"])
    changed = changes(previous, tables, provenance)
    dataset = job.load("dataset").described(
        **{key: declared(plan["study"], key) for key in ("label", "unit")}
    )
    variables = variables_table(dataset.variables, job.load("joint_variables"))
    job.output.save(
        provenance=provenance | {"changes": changed["kind"].value_counts().sort_index().to_dict()}
    )
    job.output.publish(changes=changed, variables=variables)

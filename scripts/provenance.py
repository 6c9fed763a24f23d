from typing import TYPE_CHECKING

from vicinal import _startup  # noqa: F401

# isort: split

from vicinal.analyses.plugins import load_plugins
from vicinal.analyses.registry import Registry
from vicinal.analyses.suspects.findings import count_findings, probable_errors
from vicinal.pipeline.declared import declared
from vicinal.pipeline.hold import check_errors
from vicinal.pipeline.installed import versions
from vicinal.pipeline.job import running
from vicinal.pipeline.store import Tables, read_frame
from vicinal.release.changes import changes
from vicinal.release.compression import is_compressed
from vicinal.release.figures import Figures
from vicinal.release.guard import check_against
from vicinal.release.provenance import corrections_of, provenance_of
from vicinal.release.variables import variables_table
from vicinal.release.watched import compared_columns
from vicinal.study.commentary import check_subjects, is_file, read_commentary

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    plan = job.params.plan
    registry = Registry(load_plugins(snakemake.config["plugins"])).of(plan["study"])
    detected = [job.load("detected"), *job.load("detected_tables")]
    forms = registry.tables
    compared = {name: compared_columns(table, *table.watch) or None for name, table in forms.items()}
    tables = Tables(job.folders("results"), lambda path: read_frame(path, compared[path.stem]))
    compressed = is_compressed(plan["study"]["compress"], len(tables["units"]))
    provenance = provenance_of(plan, detected, versions(), compressed) | {"skipped": job.skipped()}
    previous = job.outdir.release(plan["previous"])
    if previous and job.params.guarded:
        check_against(previous, provenance, Figures.of(tables))
        check_errors(previous, tables)
    provenance["probable_errors"] = count_findings(probable_errors(tables["suspects"]))
    # A finding that was not looked for has not gone.
    unknown = [table for name in provenance["skipped"] for table in registry[name].tables]
    changed = changes(previous, tables, provenance, [it for it in forms.values() if it not in unknown])
    dataset = job.load("dataset").described(
        **{key: declared(plan["study"], key) for key in ("label", "unit")}
    )
    entries, files = plan["study"]["commentary"], job.files("commentary")
    check_subjects(entries, list(dataset.values), "the study")
    in_files = zip(sorted(it for it in entries if is_file(entries[it])), files, strict=True)
    provenance["commentary"] = entries | {subject: read_commentary(*file) for subject, file in in_files}
    provenance["corrections"] = corrections_of(dataset.decisions)
    variables = variables_table(dataset.variables, job.load("joint_variables"))
    job.output.save(
        provenance=provenance | {"changes": changed["kind"].value_counts().sort_index().to_dict()}
    )
    job.output.publish(forms.values(), changes=changed, variables=variables)

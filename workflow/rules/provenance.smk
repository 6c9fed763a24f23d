"""Needs every analysis. Gives the record of the run, and the comparison with the last release."""

from vicinal.pipeline.digests import tables_digest
from vicinal.study.commentary import ROLE

with_tables = ["boundaries", "dataset", "weights", *(analysis.name for analysis in registry.of(study))]
results = [getattr(rules, name) for name in with_tables]
commented = sorted(role for role in plan.inputs if role.startswith(ROLE))


rule provenance:
    """How this release was made, and how it differs from the last."""
    input:
        detected=current(rules.boundaries),
        detected_tables=current(rules.dataset),
        dataset=current(rules.dataset),
        joint_variables=current(rules.joint),
        results=current(*results),
        commentary=[folder for role in commented for folder in kept(role)],
    output:
        provenance=directory(outdir.work / "provenance-{key}"),
    params:
        plan=plan.identity(),
        commentary=[plan.file(role) for role in commented],
        guarded=plan.guarded,
        code=tables_digest(registry.tables.values()),
    log:
        outdir.logs / "provenance-{key}.log",
    benchmark:
        outdir.benchmarks / "provenance-{key}.tsv"
    threads: 1
    resources:
        mem_mb=whole_size.megabytes(200),
        runtime=whole_size.minutes(),
    group:
        "finish"
    conda:
        conda_environment
    message:
        "Comparing with the last release"
    script:
        "../../scripts/provenance.py"

"""Needs nothing, or the study's map and variables. Gives simulations/<kind>/ with tables and a page."""

from vicinal.pipeline.declared import declared, replicate_batches
from vicinal.simulation.catalogue import DEFAULT_REPLICATES

on_study = plan.simulate_on_study
replicates = {kind: plan.replicates or usual for kind, usual in DEFAULT_REPLICATES.items()}
bounds = {kind: replicate_batches(count, plan.batches) for kind, count in replicates.items()}
map_size = size if on_study else Size(lambda: 100_000)
seed = study["seed"] if study else 1


rule replicates:
    """Some replicates of an experiment."""
    input:
        dataset=current(rules.dataset) if on_study else [],
        points=current(rules.boundaries) if on_study else [],
        adjacency=current(rules.weights) if on_study else [],
    output:
        rows=directory(outdir.work / "replicates-{kind}-{part}-{key}"),
    params:
        kind=lambda wildcards: wildcards.kind,
        replicates=lambda wildcards: bounds[wildcards.kind][int(wildcards.part)],
        seed=seed,
        transforms=declared(study, "transform") if on_study else {},
        compositions=study["compositions"] if on_study else {},
    log:
        outdir.logs / "replicates-{kind}-{part}-{key}.log",
    benchmark:
        outdir.benchmarks / "replicates-{kind}-{part}-{key}.tsv"
    threads: 1
    resources:
        mem_mb=map_size.megabytes(),
        runtime=lambda wildcards, attempt: map_size.minutes(2 * replicates[wildcards.kind])(wildcards, attempt),
    conda:
        conda_environment
    message:
        "Simulating"
    script:
        "../../scripts/replicates.py"


rule simulation:
    """An experiment's tables and page."""
    input:
        rows=lambda wildcards: batches_of(wildcards.kind),
    output:
        result=directory(outdir.work / "simulation-{kind}-{key}"),
    params:
        kind=lambda wildcards: wildcards.kind,
        seed=seed,
        page={"title": (study["title"] or plan.inputs["boundaries"].label) if on_study else None},
    log:
        outdir.logs / "simulation-{kind}-{key}.log",
    benchmark:
        outdir.benchmarks / "simulation-{kind}-{key}.tsv"
    threads: 1
    resources:
        mem_mb=map_size.megabytes(0),
        runtime=map_size.minutes(0),
    conda:
        conda_environment
    message:
        "Summarising the simulation"
    script:
        "../../scripts/simulation.py"


for kind in replicates:

    rule:
        """Point simulations/<kind> at the result."""
        name:
            f"simulate_{kind}"
        localrule: True
        input:
            result=current(rules.simulation, kind=[kind]),
        params:
            kind=kind,
            batches=[Path(folder).name for folder in batches_of(kind)],
        log:
            outdir.logs / f"simulate_{kind}.log",
        conda:
            conda_environment
        message:
            "Publishing"
        script:
            "../../scripts/simulate.py"

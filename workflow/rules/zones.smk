"""Needs the dataset and the neighbours. Gives the zones of levels and of changes."""


rule zones:
    """Connected areas where a variable is high or low."""
    input:
        dataset=latest_period,
        adjacency=current(rules.weights),
    output:
        tables=directory(outdir.work / "zones-{key}"),
    params:
        analysis=analysis("zones"),
        seed=study["seed"],
    log:
        outdir.logs / "zones-{key}.log",
    benchmark:
        outdir.benchmarks / "zones-{key}.tsv"
    threads: size.threads
    resources:
        mem_mb=size.megabytes(),
        runtime=size.minutes(),
    group:
        "finish"
    conda:
        conda_environment
    message:
        "Finding zones"
    script:
        "../../scripts/analysis.py"


rule change_zones:
    """Connected areas where a variable changed otherwise than elsewhere."""
    input:
        dataset=current(rules.dataset),
        adjacency=current(rules.weights),
    output:
        tables=directory(outdir.work / "change_zones-{key}"),
    params:
        analysis=analysis("change_zones"),
        seed=study["seed"],
    log:
        outdir.logs / "change_zones-{key}.log",
    benchmark:
        outdir.benchmarks / "change_zones-{key}.tsv"
    threads: 1
    resources:
        mem_mb=whole_size.megabytes(),
        runtime=whole_size.minutes(),
    group:
        "finish"
    conda:
        conda_environment
    message:
        "Finding zones of change"
    script:
        "../../scripts/analysis.py"

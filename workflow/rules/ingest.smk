"""Needs the kept inputs. Gives the shapes, their neighbours, the dataset and its joint variables."""

from vicinal.ingest.sources.gather import crosswalk_role, dictionary_role, table_role, without_locations
from vicinal.pipeline.declared import declared, formulas
from vicinal.study.margins import margin_pairs

current.wildcards["number"] = range(1, len(study["tables"]) + 1)
file_size = Size.of_files(file.path(store) for file in plan.inputs.values())


rule boundaries:
    """Valid shapes with their codes, names and centres."""
    input:
        source=kept("boundaries"),
    output:
        shapes=directory(outdir.work / "boundaries-{key}"),
    params:
        source=plan.file("boundaries"),
        spec=without_locations(study["boundaries"]),
    log:
        outdir.logs / "boundaries-{key}.log",
    benchmark:
        outdir.benchmarks / "boundaries-{key}.tsv"
    threads: 1
    resources:
        mem_mb=file_size.megabytes(),
        runtime=file_size.minutes(),
    group:
        "read"
    conda:
        conda_environment
    message:
        "Reading the boundaries"
    script:
        "../../scripts/boundaries.py"


rule table:
    """One table's columns, joined to the map by code."""
    input:
        source=lambda wildcards: kept(table_role(wildcards.number)),
        crosswalk=lambda wildcards: kept(crosswalk_role(wildcards.number)),
        dictionary=lambda wildcards: kept(dictionary_role(wildcards.number)),
        places=current(rules.boundaries),
    output:
        joined=directory(outdir.work / "table-{number}-{key}"),
    params:
        source=lambda wildcards: plan.file(table_role(wildcards.number)),
        crosswalk=lambda wildcards: plan.file(crosswalk_role(wildcards.number)),
        dictionary=lambda wildcards: plan.file(dictionary_role(wildcards.number)),
        # Only a dictionary can make a table depend on the language.
        language=any(table["dictionary"] for table in study["tables"]) and study["language"],
        spec=lambda wildcards: without_locations(study["tables"][int(wildcards.number) - 1]),
        min_coverage=study["min_coverage"],
        periods=study["periods"],
        margins=margin_pairs(study["variables"]),
    log:
        outdir.logs / "table-{number}-{key}.log",
    benchmark:
        outdir.benchmarks / "table-{number}-{key}.tsv"
    threads: 1
    resources:
        mem_mb=file_size.megabytes(300),
        runtime=file_size.minutes(),
    group:
        "read"
    conda:
        conda_environment
    message:
        "Reading and joining the tables"
    script:
        "../../scripts/table.py"


rule weights:
    """Who neighbours whom, under the study's rule and a few others."""
    input:
        geometry=current(rules.boundaries),
        points=current(rules.boundaries),
        gal=kept("weights"),
    output:
        adjacency=directory(outdir.work / "weights-{key}"),
    params:
        gal=plan.file("weights"),
        spec=without_locations(study["weights"]),
    log:
        outdir.logs / "weights-{key}.log",
    benchmark:
        outdir.benchmarks / "weights-{key}.tsv"
    threads: 1
    resources:
        mem_mb=file_size.megabytes(),
        runtime=file_size.minutes(),
    group:
        "read"
    conda:
        conda_environment
    message:
        "Finding neighbours"
    script:
        "../../scripts/weights.py"


rule dataset:
    """The study's variables."""
    input:
        places=current(rules.boundaries),
        joined=current(rules.table),
    output:
        dataset=directory(outdir.work / "dataset-{key}"),
    params:
        spec={
            "population": study["population"],
            "variables": formulas(study),
            "confidence": study["confidence"],
            "periods": study["periods"],
            "rules": study["rules"],
        },
    log:
        outdir.logs / "dataset-{key}.log",
    benchmark:
        outdir.benchmarks / "dataset-{key}.tsv"
    threads: 1
    resources:
        mem_mb=file_size.megabytes(100),
        runtime=file_size.minutes(),
    group:
        "read"
    conda:
        conda_environment
    message:
        "Forming the variables"
    script:
        "../../scripts/dataset.py"


# `size` is that of one period, and `whole_size` that of all.
size = whole_size = file_size.once_counted(*current(rules.dataset))
latest_period = current(rules.dataset)

if dated:

    include: "periods.smk"


rule joint:
    """The variables that are analysed together, chosen and transformed."""
    input:
        dataset=latest_period,
    output:
        joint=directory(outdir.work / "joint-{key}"),
    params:
        transforms=declared(study, "transform"),
        compositions=study["compositions"],
    log:
        outdir.logs / "joint-{key}.log",
    benchmark:
        outdir.benchmarks / "joint-{key}.tsv"
    threads: 1
    resources:
        mem_mb=size.megabytes(100),
        runtime=size.minutes(),
    group:
        "read"
    conda:
        conda_environment
    message:
        "Transforming the variables"
    script:
        "../../scripts/joint.py"

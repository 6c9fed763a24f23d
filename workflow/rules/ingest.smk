"""Needs the kept inputs. Gives the shapes, their neighbours, the dataset and its joint variables."""

from vicinal.ingest.sources.gather import crosswalks, dictionary_role, table_files, without_locations
from vicinal.pipeline.declared import declared, formulas
from vicinal.study.margins import margin_pairs

# A job for each file of each table, so that a new period's file leaves the others alone.
table_jobs = {
    role.removeprefix("tables."): {"role": role, "number": number, "period": period}
    for role, (number, period) in sorted(table_files(plan.inputs).items(), key=lambda item: item[1])
}
current.wildcards["number"] = list(table_jobs)
file_size = Size.of_files(file.path(store) for file in plan.inputs.values())
# Each period may have a file of its own.
tables_size = Size.of_files((file.path(store) for file in plan.inputs.values()), together=True) if dated else file_size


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
    """The columns of one file of a table, joined to the map by code."""
    input:
        source=lambda wildcards: kept(table_jobs[wildcards.number]["role"]),
        crosswalk=lambda wildcards: [folder for role in crosswalk_roles(wildcards) for folder in kept(role)],
        dictionary=lambda wildcards: kept(dictionary_role(table_jobs[wildcards.number]["number"])),
        places=current(rules.boundaries),
    output:
        joined=directory(outdir.work / "table-{number}-{key}"),
    params:
        source=lambda wildcards: plan.file(table_jobs[wildcards.number]["role"]),
        crosswalk=lambda wildcards: [plan.file(role) for role in crosswalk_roles(wildcards)],
        dictionary=lambda wildcards: plan.file(dictionary_role(table_jobs[wildcards.number]["number"])),
        # Only a dictionary can make a table depend on the language.
        language=any(table["dictionary"] for table in study["tables"]) and study["language"],
        spec=lambda wildcards: without_locations(table_keys(wildcards)),
        min_coverage=study["min_coverage"],
        period=lambda wildcards: table_jobs[wildcards.number]["period"],
        periods=periods_of,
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
        reviewed=kept("reviewed"),
    output:
        dataset=directory(outdir.work / "dataset-{key}"),
    params:
        reviewed=plan.file("reviewed"),
        numbers=[job["number"] for job in table_jobs.values()],
        spec={
            "population": study["population"],
            "variables": formulas(study),
            "confidence": study["confidence"],
            "periods": study["periods"],
            "rules": study["rules"],
            "min_count": study["confidential"] and study["confidential"]["min_count"],
            "compositions": study["compositions"] if study["confidential"] else {},
        },
    log:
        outdir.logs / "dataset-{key}.log",
    benchmark:
        outdir.benchmarks / "dataset-{key}.tsv"
    threads: 1
    resources:
        mem_mb=tables_size.megabytes(100),
        runtime=tables_size.minutes(),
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
    # The search for outliers, which is long, waits for it.
    priority: 1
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

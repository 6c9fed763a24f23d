"""Needs the dataset and the neighbours. Gives each analysis's tables.

An analysis's `run` takes its rule's inputs and params by name. An input is named after the item that is read.
`latest_period` gives the dataset without its earlier periods, and so is not reached by a change in those.
"""

from vicinal.pipeline.declared import variable_batches

batches = variable_batches(study, plan.batches)
current.wildcards["batch"] = range(batches)


rule suspects:
    """Figures that may be wrong. The last release is part of the evidence, so each release has its own job."""
    input:
        dataset=current(rules.dataset),
        broken_rules=current(rules.dataset),
        points=current(rules.boundaries),
    output:
        tables=directory(outdir.work / "suspects-{key}"),
    params:
        study=study,
        previous=plan.previous,
    log:
        outdir.logs / "suspects-{key}.log",
    benchmark:
        outdir.benchmarks / "suspects-{key}.tsv"
    threads: 1
    resources:
        mem_mb=whole_size.megabytes(),
        runtime=whole_size.minutes(),
    group:
        "finish"
    conda:
        conda_environment
    message:
        "Looking for wrong figures"
    script:
        "../../scripts/suspects.py"


rule outliers:
    """Places that differ from their surroundings."""
    input:
        dataset=latest_period,
        joint=current(rules.joint),
        points=current(rules.boundaries),
    output:
        tables=directory(outdir.work / "outliers-{key}"),
    params:
        analysis=analysis("outliers"),
        settings=study["outliers"],
    log:
        outdir.logs / "outliers-{key}.log",
    benchmark:
        outdir.benchmarks / "outliers-{key}.tsv"
    # Much of its work is serial, so other jobs make better use of a second core.
    threads: size.times(lambda: 0.1).threads
    resources:
        mem_mb=size.megabytes(),
        runtime=size.minutes(),
    priority: 1
    conda:
        conda_environment
    message:
        "Looking for unusual places"
    script:
        "../../scripts/analysis.py"


rule autocorrelation:
    """Global and local tests of each variable, and the places that could overturn them."""
    input:
        dataset=latest_period,
        adjacency=current(rules.weights),
        other_adjacencies=current(rules.weights),
    output:
        tables=directory(outdir.work / "autocorrelation-{batch}-{key}"),
    params:
        analysis=analysis("autocorrelation"),
        settings=study["autocorrelation"],
        style=study["weights"]["style"],
        seed=study["seed"],
        batch=lambda wildcards: int(wildcards.batch),
        batches=batches,
    log:
        outdir.logs / "autocorrelation-{batch}-{key}.log",
    benchmark:
        outdir.benchmarks / "autocorrelation-{batch}-{key}.tsv"
    threads: size.threads
    resources:
        mem_mb=size.megabytes(),
        runtime=size.minutes(20 * (study["autocorrelation"]["permutations"] or 9999) / 9999),
    priority: 2
    conda:
        conda_environment
    message:
        "Testing for clusters, and how firmly they hold"
    script:
        "../../scripts/analysis.py"


rule verdicts:
    """A verdict per variable, from the tests of all, and how firmly it holds."""
    input:
        dataset=latest_period,
        adjacency=current(rules.weights),
        global_tests=current(rules.autocorrelation),
        resistance=current(rules.autocorrelation),
        witnesses=current(rules.autocorrelation),
        extremes=current(rules.autocorrelation),
        tests_under_rules=current(rules.autocorrelation),
        outliers_under_k=current(rules.outliers),
    output:
        tables=directory(outdir.work / "verdicts-{key}"),
    params:
        analysis=analysis("verdicts"),
        options=study["autocorrelation"] | {"style": study["weights"]["style"], "seed": study["seed"]},
    log:
        outdir.logs / "verdicts-{key}.log",
    benchmark:
        outdir.benchmarks / "verdicts-{key}.tsv"
    threads: 1
    resources:
        mem_mb=size.megabytes(),
        runtime=size.minutes(),
    group:
        "finish"
    conda:
        conda_environment
    message:
        "Reaching verdicts"
    script:
        "../../scripts/analysis.py"


rule hot_spots:
    """Places that, with their neighbours, are high or low."""
    input:
        local_moran=current(rules.autocorrelation),
        adjacency=current(rules.weights),
    output:
        tables=directory(outdir.work / "hot_spots-{key}"),
    params:
        analysis=analysis("hot_spots"),
    log:
        outdir.logs / "hot_spots-{key}.log",
    benchmark:
        outdir.benchmarks / "hot_spots-{key}.tsv"
    threads: 1
    resources:
        mem_mb=size.megabytes(),
        runtime=size.minutes(),
    group:
        "finish"
    conda:
        conda_environment
    message:
        "Finding hot and cold spots"
    script:
        "../../scripts/analysis.py"


rule trends:
    """Places that pull away or fall behind, and spots that are new, lasting or fading."""
    input:
        dataset=current(rules.dataset),
        adjacency=current(rules.weights),
        hot_spots=current(rules.hot_spots),
    output:
        tables=directory(outdir.work / "trends-{key}"),
    params:
        analysis=analysis("trends"),
        options={key: study["autocorrelation"][key] for key in ("alpha", "correction", "trim")}
        | {"style": study["weights"]["style"], "seed": study["seed"]},
    log:
        outdir.logs / "trends-{key}.log",
    benchmark:
        outdir.benchmarks / "trends-{key}.tsv"
    threads: size.threads
    resources:
        mem_mb=whole_size.megabytes(),
        runtime=whole_size.minutes(),
    group:
        "finish"
    conda:
        conda_environment
    message:
        "Following places through time"
    script:
        "../../scripts/analysis.py"


rule noise:
    """How much of what was found could be chance."""
    input:
        dataset=latest_period,
        adjacency=current(rules.weights),
        points=current(rules.boundaries),
        outliers=current(rules.outliers),
        null_checks=current(rules.autocorrelation),
    output:
        tables=directory(outdir.work / "noise-{key}"),
    params:
        analysis=analysis("noise"),
    log:
        outdir.logs / "noise-{key}.log",
    benchmark:
        outdir.benchmarks / "noise-{key}.tsv"
    threads: 1
    resources:
        mem_mb=size.megabytes(),
        runtime=size.minutes(),
    group:
        "finish"
    conda:
        conda_environment
    message:
        "Telling findings from noise"
    script:
        "../../scripts/analysis.py"


rule similar:
    """Each place's nearest in all indicators together."""
    input:
        dataset=latest_period,
        joint=current(rules.joint),
    output:
        tables=directory(outdir.work / "similar-{key}"),
    params:
        analysis=analysis("similar"),
    log:
        outdir.logs / "similar-{key}.log",
    benchmark:
        outdir.benchmarks / "similar-{key}.tsv"
    threads: 1
    resources:
        mem_mb=size.megabytes(300),
        runtime=size.minutes(),
    group:
        "finish"
    conda:
        conda_environment
    message:
        "Finding similar places"
    script:
        "../../scripts/analysis.py"


rule covariance:
    """How the variables go together."""
    input:
        dataset=latest_period,
        joint=current(rules.joint),
        points=current(rules.boundaries),
        adjacency=current(rules.weights),
    output:
        tables=directory(outdir.work / "covariance-{key}"),
    params:
        analysis=analysis("covariance"),
        settings=study["covariance"],
    log:
        outdir.logs / "covariance-{key}.log",
    benchmark:
        outdir.benchmarks / "covariance-{key}.tsv"
    threads: 1
    resources:
        mem_mb=size.megabytes(300),
        runtime=size.minutes(),
    conda:
        conda_environment
    message:
        "Cleaning the correlations"
    script:
        "../../scripts/analysis.py"


rule regions:
    """Each region's figure, and the whole map's."""
    input:
        dataset=current(rules.dataset),
    output:
        tables=directory(outdir.work / "regions-{key}"),
    params:
        analysis=analysis("regions"),
        confidence=study["confidence"],
    log:
        outdir.logs / "regions-{key}.log",
    benchmark:
        outdir.benchmarks / "regions-{key}.tsv"
    threads: 1
    resources:
        mem_mb=whole_size.megabytes(100),
        runtime=whole_size.minutes(),
    group:
        "finish"
    conda:
        conda_environment
    message:
        "Forming the figures of regions"
    script:
        "../../scripts/analysis.py"


if dated:

    rule history:
        """The whole map's figures and verdicts, period by period."""
        input:
            dataset=current(rules.dataset),
            verdicts=current(rules.verdicts),
            earlier_verdicts=current(rules.earlier),
        output:
            tables=directory(outdir.work / "history-{key}"),
        params:
            analysis=analysis("history"),
        log:
            outdir.logs / "history-{key}.log",
        benchmark:
            outdir.benchmarks / "history-{key}.tsv"
        threads: 1
        resources:
            mem_mb=whole_size.megabytes(100),
            runtime=whole_size.minutes(),
        group:
            "finish"
        conda:
            conda_environment
        message:
            "Following the whole map through time"
        script:
            "../../scripts/analysis.py"


rule events:
    """Values that left the course of their place's past and its neighbours."""
    input:
        dataset=current(rules.dataset),
        points=current(rules.boundaries),
    output:
        tables=directory(outdir.work / "events-{key}"),
    params:
        analysis=analysis("events"),
    log:
        outdir.logs / "events-{key}.log",
    benchmark:
        outdir.benchmarks / "events-{key}.tsv"
    threads: 1
    resources:
        mem_mb=whole_size.megabytes(),
        runtime=whole_size.minutes(),
    conda:
        conda_environment
    message:
        "Looking for sudden changes"
    script:
        "../../scripts/analysis.py"


rule crosscheck:
    """The classic statistics again, by esda and statsmodels. A disagreement fails the run."""
    input:
        dataset=latest_period,
        adjacency=current(rules.weights),
        global_tests=current(rules.autocorrelation),
    output:
        tables=directory(outdir.work / "crosscheck-{key}"),
    params:
        analysis=analysis("crosscheck"),
        style=study["weights"]["style"],
        alternative=study["autocorrelation"]["alternative"],
    log:
        outdir.logs / "crosscheck-{key}.log",
    benchmark:
        outdir.benchmarks / "crosscheck-{key}.tsv"
    threads: 1
    resources:
        mem_mb=size.megabytes(),
        runtime=size.minutes(),
    group:
        "finish"
    priority: 1
    conda:
        conda_environment
    message:
        "Checking the statistics against esda and statsmodels"
    script:
        "../../scripts/analysis.py"


if study["indices"]:

    rule indices:
        """The study's composite indices, with an interval for each rank."""
        input:
            dataset=latest_period,
        output:
            tables=directory(outdir.work / "indices-{key}"),
        params:
            analysis=analysis("indices"),
            settings=study["indices"],
            confidence=study["confidence"],
            seed=study["seed"],
        log:
            outdir.logs / "indices-{key}.log",
        benchmark:
            outdir.benchmarks / "indices-{key}.tsv"
        threads: 1
        resources:
            mem_mb=size.megabytes(),
            runtime=size.minutes(),
        group:
            "finish"
        conda:
            conda_environment
        message:
            "Ranking places by the indices"
        script:
            "../../scripts/analysis.py"

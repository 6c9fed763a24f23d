"""Needs the dataset and the neighbours. Gives the tables of the study's models, if it names any."""


if study["models"]:

    rule models:
        """Whether a variable is still clustered once others are allowed for."""
        input:
            dataset=latest_period,
            adjacency=current(rules.weights),
        output:
            tables=directory(outdir.work / "models-{key}"),
        params:
            analysis=analysis("models"),
            settings=study["models"],
            seed=study["seed"],
        log:
            outdir.logs / "models-{key}.log",
        benchmark:
            outdir.benchmarks / "models-{key}.tsv"
        threads: 1
        resources:
            mem_mb=size.megabytes(),
            runtime=size.minutes(),
        group:
            "finish"
        conda:
            conda_environment
        message:
            "Fitting the models"
        script:
            "../../scripts/analysis.py"

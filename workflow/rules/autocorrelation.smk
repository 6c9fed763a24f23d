"""Needs the variables and the neighbours. Gives tests, clusters and their fragility, checked against peers."""

from vicinal.pipeline.declared import variable_batches

batches = variable_batches(study, plan.batches)

AUTOCORRELATION = steps.many(
    "autocorrelation",
    Load(cells, minutes=20 * (study["autocorrelation"]["permutations"] or 9999) / 9999, threaded=True),
    [
        (
            {"units": UNITS, "weights": WEIGHTS},
            {
                "batch": batch,
                "batches": batches,
                "options": study["autocorrelation"],
                "style": study["weights"]["style"],
                "seed": study["seed"],
            },
        )
        for batch in range(batches)
    ],
)
CROSSCHECK = steps.one(
    "crosscheck",
    Load(cells),
    {"units": UNITS, "weights": WEIGHTS, "tests": AUTOCORRELATION},
    style=study["weights"]["style"],
    alpha=study["autocorrelation"]["alpha"],
    alternative=study["autocorrelation"]["alternative"],
    permutations=study["autocorrelation"]["permutations"],
    seed=study["seed"],
)


rule autocorrelation:
    """Global and local tests of a batch of variables, and the places that could overturn them."""
    input:
        unpack(AUTOCORRELATION.input),
    output:
        directory(AUTOCORRELATION.output),
    params:
        settings=AUTOCORRELATION.settings,
    log:
        AUTOCORRELATION.log,
    threads: AUTOCORRELATION.load.threads
    resources:
        mem_mb=AUTOCORRELATION.load.mem_mb,
        runtime=AUTOCORRELATION.load.runtime,
    priority: 2
    conda:
        conda_environment
    message:
        "Testing for clusters, and how firmly they hold"
    script:
        "../../scripts/autocorrelation.py"


rule crosscheck:
    """The classic statistics again, by esda and statsmodels. A disagreement fails the run."""
    input:
        unpack(CROSSCHECK.input),
    output:
        directory(CROSSCHECK.output),
    params:
        settings=CROSSCHECK.settings,
    log:
        CROSSCHECK.log,
    threads: CROSSCHECK.load.threads
    resources:
        mem_mb=CROSSCHECK.load.mem_mb,
        runtime=CROSSCHECK.load.runtime,
    group:
        "finish"
    priority: 1
    conda:
        conda_environment
    message:
        "Checking the statistics against esda and statsmodels"
    script:
        "../../scripts/crosscheck.py"

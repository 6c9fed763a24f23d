"""Needs every statistic. Gives the verdicts, the noise checks and the comparison with the last release."""

FINDINGS = steps.one(
    "findings",
    Load(cells),
    {"boundaries": BOUNDARIES, "units": UNITS, "weights": WEIGHTS, "outliers": OUTLIERS, "tests": AUTOCORRELATION},
    options={**study["autocorrelation"], "style": study["weights"]["style"], "seed": study["seed"]},
)
PROVENANCE = steps.one(
    "provenance",
    Load(cells, megabytes=200),
    {"boundaries": BOUNDARIES, "tables": TABLE, "units": UNITS, "outliers": OUTLIERS, "findings": FINDINGS},
    plan=plan.identity(),
    guarded=plan.guarded,
)
# The steps whose tables are published. Of two tables with one name, the later one is.
RESULTS = [BOUNDARIES, UNITS, WEIGHTS, OUTLIERS, COVARIANCE, CROSSCHECK, FINDINGS, PROVENANCE]


rule findings:
    """All batches together: more shuffles for close calls, a verdict per variable, and what could be chance."""
    input:
        unpack(FINDINGS.input),
    output:
        directory(FINDINGS.output),
    params:
        settings=FINDINGS.settings,
    log:
        FINDINGS.log,
    threads: FINDINGS.load.threads
    resources:
        mem_mb=FINDINGS.load.mem_mb,
        runtime=FINDINGS.load.runtime,
    group:
        "finish"
    conda:
        conda_environment
    message:
        "Reaching verdicts"
    script:
        "../../scripts/findings.py"


rule provenance:
    """How this release was made, and how it differs from the last."""
    input:
        unpack(PROVENANCE.input),
    output:
        directory(PROVENANCE.output),
    params:
        settings=PROVENANCE.settings,
    log:
        PROVENANCE.log,
    threads: PROVENANCE.load.threads
    resources:
        mem_mb=PROVENANCE.load.mem_mb,
        runtime=PROVENANCE.load.runtime,
    group:
        "finish"
    conda:
        conda_environment
    message:
        "Comparing with the last release"
    script:
        "../../scripts/provenance.py"

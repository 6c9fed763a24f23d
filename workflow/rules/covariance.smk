"""Needs the variables, the centres and the neighbours. Gives the cleaned matrices and their spectra."""

COVARIANCE = steps.one(
    "covariance",
    Load(cells, megabytes=300),
    {"boundaries": BOUNDARIES, "units": UNITS, "weights": WEIGHTS},
    joint=joint_settings(study),
    options=study["covariance"],
)


rule covariance:
    """The cleaned covariance of the transformed variables."""
    input:
        unpack(COVARIANCE.input),
    output:
        directory(COVARIANCE.output),
    params:
        settings=COVARIANCE.settings,
    log:
        COVARIANCE.log,
    threads: COVARIANCE.load.threads
    resources:
        mem_mb=COVARIANCE.load.mem_mb,
        runtime=COVARIANCE.load.runtime,
    conda:
        conda_environment
    message:
        "Cleaning the correlations"
    script:
        "../../scripts/covariance.py"

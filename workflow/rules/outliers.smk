"""Needs the variables and the centres. Gives each detector's flags, and what neighbours suggest."""

from vicinal.pipeline.declared import joint_settings

OUTLIERS = steps.one(
    "outliers",
    Load(cells, threaded=True),
    {"boundaries": BOUNDARIES, "units": UNITS},
    joint=joint_settings(study),
    options=study["outliers"],
)


rule outliers:
    """Places that differ from their surroundings."""
    input:
        unpack(OUTLIERS.input),
    output:
        directory(OUTLIERS.output),
    params:
        settings=OUTLIERS.settings,
    log:
        OUTLIERS.log,
    threads: OUTLIERS.load.threads
    resources:
        mem_mb=OUTLIERS.load.mem_mb,
        runtime=OUTLIERS.load.runtime,
    priority: 1
    conda:
        conda_environment
    message:
        "Looking for unusual places"
    script:
        "../../scripts/outliers.py"

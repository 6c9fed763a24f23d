"""Needs the shapes. Gives the study's neighbours, and those of a few other rules."""

WEIGHTS = steps.one(
    "weights",
    Load(file_cells),
    {"boundaries": BOUNDARIES, "gal": plan.inputs.get("weights")},
    spec=without_locations(study["weights"]),
)


rule weights:
    """Who neighbours whom, with islands and components."""
    input:
        unpack(WEIGHTS.input),
    output:
        directory(WEIGHTS.output),
    params:
        settings=WEIGHTS.settings,
    log:
        WEIGHTS.log,
    threads: WEIGHTS.load.threads
    resources:
        mem_mb=WEIGHTS.load.mem_mb,
        runtime=WEIGHTS.load.runtime,
    group:
        "read"
    conda:
        conda_environment
    message:
        "Finding neighbours"
    script:
        "../../scripts/weights.py"

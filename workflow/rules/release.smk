"""Needs everything. Gives releases/<id>/ and points `latest` at it."""

PUBLISH = steps.one(
    "publish",
    Load(cells, megabytes=300),
    {"provenance": PROVENANCE, "results": RESULTS, "files": [WEIGHTS, *PAGES]},
    downloads=plan.downloads,
    current=steps.current(),
)


rule publish:
    """The whole release, by one rename. The rule's own output is only a receipt."""
    input:
        unpack(PUBLISH.input),
    output:
        directory(PUBLISH.output),
    params:
        settings=PUBLISH.settings,
    log:
        PUBLISH.log,
    threads: PUBLISH.load.threads
    resources:
        mem_mb=PUBLISH.load.mem_mb,
        runtime=PUBLISH.load.runtime,
    group:
        "finish"
    conda:
        conda_environment
    message:
        "Publishing"
    script:
        "../../scripts/publish.py"

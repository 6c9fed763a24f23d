"""Needs everything. Gives releases/<id>/ and points `latest` at it."""

from vicinal.pipeline.digests import tables_digest


rule publish:
    """The whole release, by one rename."""
    input:
        provenance=current(rules.provenance),
        results=current(*results, rules.provenance),
        files=current(rules.weights, rules.report, rules.pdf),
    output:
        receipt=directory(outdir.work / "publish-{key}"),
    params:
        downloads=plan.downloads,
        code=tables_digest(registry.tables.values()),
        # A real run deletes an outdated receipt. A dry one cannot, and so asks for another.
        due=plan.dry and not plan.is_latest,
        current=current.so_far(lambda folder: Path(folder).name),
    log:
        outdir.logs / "publish-{key}.log",
    benchmark:
        outdir.benchmarks / "publish-{key}.tsv"
    threads: 1
    resources:
        mem_mb=whole_size.megabytes(300),
        runtime=whole_size.minutes(),
    group:
        "finish"
    conda:
        conda_environment
    message:
        "Publishing"
    script:
        "../../scripts/publish.py"

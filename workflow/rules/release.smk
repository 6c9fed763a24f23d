"""Needs everything. Gives the CSV files, the GeoPackage and the workbook, then releases/<id>/ and points `latest` at it."""

from vicinal.pipeline.digests import report_digest, tables_digest


rule csv_files:
    """The tables as they are published, and their description."""
    input:
        provenance=current(rules.provenance),
        results=current(*results, rules.provenance),
    output:
        files=directory(outdir.work / "csv_files-{key}"),
    params:
        code=tables_digest(registry.tables.values()),
    log:
        outdir.logs / "csv_files-{key}.log",
    benchmark:
        outdir.benchmarks / "csv_files-{key}.tsv"
    # On a large map, the longest of the jobs that start together.
    priority: 1
    threads: 1
    resources:
        mem_mb=whole_size.megabytes(150),
        runtime=whole_size.minutes(),
    group:
        "finish"
    conda:
        conda_environment
    message:
        "Writing the tables"
    script:
        "../../scripts/csv_files.py"


rule exports:
    """The GeoPackage and the workbook."""
    input:
        geometry=current(rules.boundaries),
        provenance=current(rules.provenance),
        results=current(*results, rules.provenance),
    output:
        files=directory(outdir.work / "exports-{key}"),
    params:
        code=report_digest(registry),
    log:
        outdir.logs / "exports-{key}.log",
    benchmark:
        outdir.benchmarks / "exports-{key}.tsv"
    threads: 1
    resources:
        mem_mb=whole_size.megabytes(200),
        runtime=whole_size.minutes(),
    group:
        "finish"
    conda:
        conda_environment
    message:
        "Writing the GeoPackage and the workbook"
    script:
        "../../scripts/exports.py"


rule publish:
    """The whole release, by one rename."""
    input:
        provenance=current(rules.provenance),
        files=current(rules.weights, rules.report, rules.pdf, rules.csv_files, rules.exports),
    output:
        receipt=directory(outdir.work / "publish-{key}"),
    params:
        downloads=plan.downloads,
        # A real run deletes an outdated receipt. A dry one cannot, and so asks for another.
        due=plan.dry and not plan.is_latest,
        current=current.so_far(lambda folder: Path(folder).name),
    log:
        outdir.logs / "publish-{key}.log",
    benchmark:
        outdir.benchmarks / "publish-{key}.tsv"
    threads: 1
    resources:
        mem_mb=whole_size.megabytes(0),
        runtime=whole_size.minutes(),
    group:
        "finish"
    conda:
        conda_environment
    message:
        "Publishing"
    script:
        "../../scripts/publish.py"

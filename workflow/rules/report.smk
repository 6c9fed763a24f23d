"""Needs the shapes and the published tables. Gives the pages and figures."""

from vicinal.pipeline.digests import report_digest


rule outline:
    """The shapes, simplified for drawing."""
    input:
        geometry=current(rules.boundaries),
    output:
        outline=directory(outdir.work / "outline-{key}"),
    log:
        outdir.logs / "outline-{key}.log",
    benchmark:
        outdir.benchmarks / "outline-{key}.tsv"
    threads: 1
    resources:
        mem_mb=file_size.megabytes(),
        runtime=file_size.minutes(),
    group:
        "read"
    conda:
        conda_environment
    message:
        "Drawing the map"
    script:
        "../../scripts/outline.py"


rule report:
    """The national and regional pages."""
    input:
        outline=current(rules.outline),
        provenance=current(rules.provenance),
        results=current(*results, rules.provenance),
        logo=kept("logo"),
    output:
        pages=directory(outdir.work / "report-{key}"),
    params:
        logo=plan.file("logo"),
        code=report_digest(registry),
    log:
        outdir.logs / "report-{key}.log",
    benchmark:
        outdir.benchmarks / "report-{key}.tsv"
    threads: 1
    resources:
        mem_mb=whole_size.megabytes(),
        runtime=whole_size.minutes(),
    group:
        "finish"
    conda:
        conda_environment
    message:
        "Writing the report"
    script:
        "../../scripts/report.py"


rule pdf:
    """The report in print, and its figures as files."""
    input:
        outline=current(rules.outline),
        provenance=current(rules.provenance),
        results=current(*results, rules.provenance),
        logo=kept("logo"),
    output:
        pages=directory(outdir.work / "pdf-{key}"),
    params:
        logo=plan.file("logo"),
        code=report_digest(registry),
    log:
        outdir.logs / "pdf-{key}.log",
    benchmark:
        outdir.benchmarks / "pdf-{key}.tsv"
    # On a small map, the longest of the jobs that start together.
    priority: 1
    threads: 1
    resources:
        mem_mb=whole_size.megabytes(),
        runtime=whole_size.minutes(),
    group:
        "finish"
    conda:
        conda_environment
    message:
        "Typesetting the PDF"
    script:
        "../../scripts/pdf.py"

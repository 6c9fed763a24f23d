"""Needs the shapes and the published tables. Gives the pages, figures and GeoPackage."""

OUTLINE = steps.one("outline", Load(file_cells), {"boundaries": BOUNDARIES})
SHOWN = {
    "outline": OUTLINE,
    "provenance": PROVENANCE,
    "results": RESULTS,
    "logo": plan.inputs.get("logo"),
}
REPORT = steps.one("report", Load(cells), SHOWN | {"boundaries": BOUNDARIES})
PDF = steps.one("pdf", Load(cells), SHOWN)
# The steps whose release/ folders are copied into the release.
PAGES = [REPORT, PDF]


rule outline:
    """The shapes, simplified for drawing."""
    input:
        unpack(OUTLINE.input),
    output:
        directory(OUTLINE.output),
    params:
        settings=OUTLINE.settings,
    log:
        OUTLINE.log,
    threads: OUTLINE.load.threads
    resources:
        mem_mb=OUTLINE.load.mem_mb,
        runtime=OUTLINE.load.runtime,
    group:
        "read"
    conda:
        conda_environment
    message:
        "Drawing the map"
    script:
        "../../scripts/outline.py"


rule report:
    """The national and regional pages, and the GeoPackage."""
    input:
        unpack(REPORT.input),
    output:
        directory(REPORT.output),
    params:
        settings=REPORT.settings,
    log:
        REPORT.log,
    threads: REPORT.load.threads
    resources:
        mem_mb=REPORT.load.mem_mb,
        runtime=REPORT.load.runtime,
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
        unpack(PDF.input),
    output:
        directory(PDF.output),
    params:
        settings=PDF.settings,
    log:
        PDF.log,
    threads: PDF.load.threads
    resources:
        mem_mb=PDF.load.mem_mb,
        runtime=PDF.load.runtime,
    group:
        "finish"
    conda:
        conda_environment
    message:
        "Typesetting the PDF"
    script:
        "../../scripts/pdf.py"

"""Vicinal: from boundaries and tables, as published, to a release with a report.

    snakemake --cores all                            the demo
    snakemake --cores all --configfile study.yaml    a study
    snakemake --cores all simulate_power             an experiment; also _outliers and _covariance
"""

from vicinal.driver.slurm import mend_executor
from vicinal.pipeline.configuration import configure, stop_on_bad_input
from vicinal.pipeline.installed import conda_environment
from vicinal.pipeline.resources import Load

mend_executor()
steps = configure(config, workflow)
plan, outdir, study = steps.plan, steps.outdir, steps.plan.study


if study:

    include: "workflow/rules/ingest.smk"
    include: "workflow/rules/weights.smk"
    include: "workflow/rules/outliers.smk"
    include: "workflow/rules/autocorrelation.smk"
    include: "workflow/rules/covariance.smk"
    include: "workflow/rules/findings.smk"
    include: "workflow/rules/report.smk"
    include: "workflow/rules/release.smk"

    rule all:
        """The release, and every step before it, so that a retry cannot leave an old report standing."""
        default_target: True
        input:
            [folder for step in steps.declared for folder in step.folders],


include: "workflow/rules/simulation.smk"


onerror:
    stop_on_bad_input(outdir)

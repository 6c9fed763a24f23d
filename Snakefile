"""Vicinal: from boundaries and tables, as published, to a release with a report.

    snakemake --cores all                            the demo
    snakemake --cores all --configfile study.yaml    a study
    snakemake --cores all simulate_power             an experiment; also _outliers and _covariance
"""

from pathlib import Path

from vicinal.analyses.registry import is_dated
from vicinal.driver.slurm import mend_executor
from vicinal.pipeline.configuration import cancel_wake_ups, configure, configure_plugins, stop_on_bad_input
from vicinal.pipeline.current import Current
from vicinal.pipeline.installed import conda_environment
from vicinal.pipeline.resources import Size

mend_executor()
plugin_files, registry = configure_plugins(config, workflow)
plan, outdir, store = configure(config, workflow, registry)
study = plan.study
dated = bool(study) and is_dated(study)
# Scripts find the plugins here. In params, their paths would enter the hashes.
config = {**config, "plugins": plugin_files}
# Outputs are folders whose {key} is a hash of code, params and inputs. current(rules.x) names those of this run.
current = Current()


include: "workflow/rules/common.smk"


if study:

    include: "workflow/rules/ingest.smk"
    include: "workflow/rules/analyses.smk"
    include: "workflow/rules/zones.smk"
    include: "workflow/rules/models.smk"
    include: "workflow/rules/plugins.smk"
    include: "workflow/rules/provenance.smk"
    include: "workflow/rules/report.smk"
    include: "workflow/rules/release.smk"

    rule all:
        """The release, and every step before it, so that a retry cannot leave an old report standing."""
        default_target: True
        input:
            release=current(rules.publish),
            steps=current.so_far(),
            # These need not wait for a dated study's checkpoint, as the others do.
            map=current(rules.weights, rules.outline),


include: "workflow/rules/simulation.smk"


onsuccess:
    cancel_wake_ups()


onerror:
    stop_on_bad_input(outdir)

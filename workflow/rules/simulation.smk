"""Needs nothing, or the study's map and variables. Gives simulations/<kind>/ with tables and a page."""

from vicinal.pipeline.declared import joint_settings, replicate_batches
from vicinal.simulation.catalogue import DEFAULT_REPLICATES

on_study = plan.simulate_on_study
sites = {"boundaries": BOUNDARIES, "units": UNITS, "weights": WEIGHTS} if on_study else {}
joint = joint_settings(study) if on_study else None
seed = study["seed"] if study else 1

for kind, usual in DEFAULT_REPLICATES.items():
    BATCH = steps.many(
        f"replicates_{kind}",
        Load(cells if on_study else lambda: 100_000, minutes=2 * (plan.replicates or usual)),
        [
            (sites, {"kind": kind, "seed": seed, "replicates": bounds, "joint": joint})
            for bounds in replicate_batches(plan.replicates or usual, plan.batches)
        ],
        script="replicates",
    )
    SUMMARY = steps.one(
        f"simulation_{kind}",
        Load(lambda: 0),
        {"batches": BATCH},
        script="simulation",
        kind=kind,
        seed=seed,
        title=(study["title"] or plan.inputs["boundaries"].label) if on_study else None,
    )

    rule:
        """Some replicates of an experiment."""
        name:
            BATCH.name
        input:
            unpack(BATCH.input),
        output:
            directory(BATCH.output),
        params:
            settings=BATCH.settings,
        log:
            BATCH.log,
        threads: BATCH.load.threads
        resources:
            mem_mb=BATCH.load.mem_mb,
            runtime=BATCH.load.runtime,
        conda:
            conda_environment
        message:
            "Simulating"
        script:
            "../../scripts/replicates.py"

    rule:
        """An experiment's tables and page."""
        name:
            SUMMARY.name
        input:
            unpack(SUMMARY.input),
        output:
            directory(SUMMARY.output),
        params:
            settings=SUMMARY.settings,
        log:
            SUMMARY.log,
        threads: SUMMARY.load.threads
        resources:
            mem_mb=SUMMARY.load.mem_mb,
            runtime=SUMMARY.load.runtime,
        conda:
            conda_environment
        message:
            "Summarising the simulation"
        script:
            "../../scripts/simulation.py"

    rule:
        """Point simulations/<kind> at the result."""
        name:
            f"simulate_{kind}"
        localrule: True
        input:
            result=SUMMARY.output,
        params:
            kind=kind,
            current=steps.current(BATCH, SUMMARY),
        log:
            outdir.logs / f"simulate_{kind}.log",
        conda:
            conda_environment
        message:
            "Publishing"
        script:
            "../../scripts/simulate.py"

"""Needs what each plugin's `run` names. Gives its tables."""

from vicinal.pipeline.wiring import wirings

for wiring in wirings(registry.of(study)):
    plugin_size = whole_size if registry[wiring.name].needs_periods else size

    rule:
        """An analysis from outside the installation."""
        name:
            wiring.name
        input:
            **{name: plugin_input(wiring, name) for name in wiring.inputs},
        output:
            tables=directory(outdir.work / f"{wiring.name}-{{key}}"),
        params:
            analysis=analysis(wiring.name),
            **{name: study[wiring.name if name == "settings" else name] for name in wiring.params},
        log:
            outdir.logs / f"{wiring.name}-{{key}}.log",
        benchmark:
            outdir.benchmarks / f"{wiring.name}-{{key}}.tsv"
        threads: size.threads
        resources:
            mem_mb=plugin_size.megabytes(),
            runtime=plugin_size.minutes(20),
        conda:
            conda_environment
        message:
            f"Running the plugin {wiring.name}"
        script:
            "../../scripts/analysis.py"

"""Needs the dataset of a dated study. Gives each period's own, and the verdicts of the earlier ones."""

from vicinal.pipeline.periods import Periods


checkpoint periods:
    """Each period's figures, in a folder named after its content."""
    input:
        dataset=current(rules.dataset),
    output:
        listing=directory(outdir.work / "periods-{key}"),
    log:
        outdir.logs / "periods-{key}.log",
    benchmark:
        outdir.benchmarks / "periods-{key}.tsv"
    threads: 1
    resources:
        mem_mb=tables_size.megabytes(100),
        runtime=tables_size.minutes(),
    group:
        "read"
    conda:
        conda_environment
    message:
        "Parting the periods"
    script:
        "../../scripts/periods.py"


periods = Periods(Path(*current(rules.periods)), checkpoints.periods.get, plan.dry)
if workflow.is_main_process and not plan.dry:
    periods.mend()
current.wildcards["period"] = periods.earlier
current.keep(periods.folders)
latest_period = current.once_read(periods.latest)
whole_size = size.times(periods.count)


rule earlier:
    """The verdicts of an earlier period or, on a small map, of up to five years."""
    input:
        dataset=lambda wildcards: periods.earlier()[wildcards.period],
        adjacency=current(rules.weights),
    output:
        verdicts=directory(outdir.work / "earlier-{period}-{key}"),
    params:
        options=study["autocorrelation"] | {"style": study["weights"]["style"], "seed": study["seed"]},
    log:
        outdir.logs / "earlier-{period}-{key}.log",
    benchmark:
        outdir.benchmarks / "earlier-{period}-{key}.tsv"
    threads: 1
    resources:
        mem_mb=size.megabytes(300),
        runtime=size.minutes(20 * (study["autocorrelation"]["permutations"] or 9999) / 9999),
    conda:
        conda_environment
    message:
        "Testing the earlier periods"
    script:
        "../../scripts/earlier.py"

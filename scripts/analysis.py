from typing import TYPE_CHECKING

from vicinal.analyses.declaration import resolved
from vicinal.analyses.registry import Registry
from vicinal.pipeline.job import running

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    params = dict(job.params.items())
    analysis = Registry()[params.pop("analysis")["name"]]
    if analysis.settings:
        params["settings"] = analysis.settings.model_validate(params["settings"])
    inputs = {name: job.load(name) for name, _ in job.inputs.items()}
    items = dict(resolved(analysis.run)(**inputs, **params))
    if items:
        job.output.publish(
            analysis.tables, **{table.name: items.pop(table.name) for table in analysis.tables}
        )
        job.output.save(**items)

from typing import TYPE_CHECKING

from vicinal.ingest.join.joined import Joined, join_audit
from vicinal.ingest.variables import form_variables
from vicinal.pipeline.job import running
from vicinal.study.sources import Variable

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    joined = [folder.restore(Joined) for folder in job.folders("tables")]
    variables = job.settings["variables"]
    if isinstance(variables, dict):
        variables = {name: Variable.model_validate(keys) for name, keys in variables.items()}
    places = job.folder("boundaries").frame("places")
    formed = form_variables(places, joined, job.settings["population"], variables)
    size = {"units": len(formed.units), "variables": len(formed.variables)}
    job.output.save(variables=formed.variables, counts=formed.counts, bases=formed.bases, size=size)
    job.output.publish(
        units=formed.units.reset_index(),
        join=join_audit(joined),
        left_out=formed.left_out,
        set_aside=formed.set_aside,
    )

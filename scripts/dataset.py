from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from vicinal import _startup  # noqa: F401
from vicinal.data.input_tables import INPUTS
from vicinal.data.margins import margins_table
from vicinal.data.series import flags_table, series_table, small_counts_table
from vicinal.files import write_json
from vicinal.ingest.join.editions import chained
from vicinal.ingest.join.joined import join_audit
from vicinal.ingest.review.lines import read_review
from vicinal.ingest.variables import form_variables
from vicinal.pipeline.job import running
from vicinal.pipeline.resources import SHAPE_FILE
from vicinal.study.periods import Periods
from vicinal.study.sources import Variable

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    files = zip(job.params.numbers, job.load_each("joined"), strict=True)
    joined = [chained([table for _, table in own]) for _, own in groupby(files, itemgetter(0))]
    spec = job.params.spec
    variables = spec["variables"]
    if isinstance(variables, dict):
        variables = {name: Variable.model_validate(keys) for name, keys in variables.items()}
    reviewed = job.file("reviewed")
    formed = form_variables(
        job.load("places"),
        joined,
        spec["population"],
        variables,
        confidence=spec["confidence"],
        rules=spec["rules"],
        min_count=spec["min_count"],
        compositions=spec["compositions"],
        periods=TypeAdapter(Periods).validate_python(spec["periods"]),
        reviewed=read_review(reviewed, reviewed.name).lines if reviewed else (),
    )
    write_json(job.output.path / SHAPE_FILE, formed.dataset.values.shape)
    job.output.save(dataset=formed.dataset, detected_tables=[table.detected for table in formed.tables])
    job.output.publish(
        INPUTS,
        units=formed.dataset.table().reset_index(),
        margins=margins_table(formed.dataset, spec["confidence"]),
        join=join_audit(formed.tables),
        left_out=formed.left_out,
        set_aside=formed.set_aside,
        broken_rules=formed.broken,
        decisions=formed.dataset.decisions,
        small_counts=small_counts_table(formed.dataset),
        flags=flags_table(formed.dataset),
    )
    if formed.dataset.period:
        job.output.publish(INPUTS, series=series_table(formed.dataset))

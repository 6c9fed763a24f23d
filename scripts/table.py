from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from vicinal import _startup  # noqa: F401
from vicinal.ingest.join.parts import PeriodFile
from vicinal.ingest.join.table import join_table
from vicinal.pipeline.job import running
from vicinal.study.periods import Periods
from vicinal.study.sources import Table

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake) as job:
    joined = join_table(
        {job.params.period: PeriodFile(job.file("source"), job.params.source["label"])},
        job.files("crosswalk"),
        Table.model_validate(job.params.spec),
        job.load("places"),
        job.params.min_coverage,
        job.params.source["label"],
        margins=job.params.margins,
        dictionary=(job.file("dictionary"), job.params.dictionary.get("label", "")),
        language=job.params.language or "en",
        periods=TypeAdapter(Periods).validate_python(job.params.periods),
    )
    job.output.save(joined=joined)

"""Composite indices, such as deprivation."""

from vicinal.analyses.declaration import Analysis
from vicinal.analyses.indices.tables import TABLES

ANALYSIS = Analysis(
    "indices",
    run="vicinal.analyses.indices.run:run",
    tables=TABLES,
    settings="vicinal.analyses.indices.settings:Index",
    chapter="vicinal.analyses.indices.chapter:IndicesChapter",
    on_request=True,
)

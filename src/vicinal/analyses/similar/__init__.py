"""Which places are alike."""

from vicinal.analyses.declaration import Analysis
from vicinal.analyses.similar.tables import TABLES

ANALYSIS = Analysis(
    "similar",
    run="vicinal.analyses.similar.run:run",
    tables=TABLES,
    chapter="vicinal.analyses.similar.chapter:SimilarChapter",
)

"""Each region's figure, and the whole map's."""

from vicinal.analyses.declaration import Analysis
from vicinal.analyses.regions.tables import TABLES

ANALYSIS = Analysis(
    "regions",
    run="vicinal.analyses.regions.run:run",
    tables=TABLES,
    chapter="vicinal.analyses.regions.chapter:RegionsChapter",
)

"""Places that, with their neighbours, are high or low."""

from vicinal.analyses.declaration import Analysis
from vicinal.analyses.hot_spots.tables import TABLES

ANALYSIS = Analysis(
    "hot_spots",
    run="vicinal.analyses.hot_spots.run:run",
    tables=TABLES,
    chapter="vicinal.analyses.hot_spots.chapter:HotSpotsChapter",
)

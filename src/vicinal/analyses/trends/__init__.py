"""Places that pull away or fall behind, spots through time, and how the map as a whole has changed."""

from vicinal.analyses.declaration import Analysis
from vicinal.analyses.trends.tables import TABLES

ANALYSIS = Analysis(
    "trends",
    run="vicinal.analyses.trends.run:run",
    tables=TABLES,
    chapter="vicinal.analyses.trends.chapter:TrendsChapter",
    needs_periods=True,
)

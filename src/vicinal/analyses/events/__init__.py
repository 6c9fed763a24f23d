"""Values that left the course of their place's past and its neighbours."""

from vicinal.analyses.declaration import Analysis
from vicinal.analyses.events.tables import TABLES

ANALYSIS = Analysis(
    "events",
    run="vicinal.analyses.events.run:run",
    tables=TABLES,
    chapter="vicinal.analyses.events.chapter:EventsChapter",
    needs_periods=True,
)

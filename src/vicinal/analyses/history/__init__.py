"""Each variable's figure and verdict for the whole map, period by period."""

from vicinal.analyses.declaration import Analysis
from vicinal.analyses.history.tables import TABLES

ANALYSIS = Analysis(
    "history",
    run="vicinal.analyses.history.run:run",
    tables=TABLES,
    chapter="vicinal.analyses.history.chapter:HistoryChapter",
    needs_periods=True,
)

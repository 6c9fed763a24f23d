"""Connected areas where a variable is high or low."""

from vicinal.analyses.declaration import Analysis
from vicinal.analyses.zones.tables import TABLES

ANALYSIS = Analysis(
    "zones",
    run="vicinal.analyses.zones.run:run",
    tables=TABLES,
    chapter="vicinal.analyses.zones.chapter:ZonesChapter",
    by_variable=True,
)

"""Connected areas where a variable changed otherwise than elsewhere."""

from vicinal.analyses.change_zones.tables import TABLES
from vicinal.analyses.declaration import Analysis

ANALYSIS = Analysis(
    "change_zones",
    run="vicinal.analyses.change_zones.run:run",
    tables=TABLES,
    chapter="vicinal.analyses.change_zones.chapter:ChangeZonesChapter",
    needs_periods=True,
)

"""How much of what was found could be chance."""

from vicinal.analyses.declaration import Analysis
from vicinal.analyses.noise.tables import TABLES

ANALYSIS = Analysis(
    "noise",
    run="vicinal.analyses.noise.run:run",
    tables=TABLES,
    chapter="vicinal.analyses.noise.chapter:NoiseChapter",
)

"""Figures that may be wrong."""

from vicinal.analyses.declaration import Analysis
from vicinal.analyses.suspects.tables import SUSPECTS

ANALYSIS = Analysis(
    "suspects",
    run="vicinal.analyses.suspects.run:run",
    tables=[SUSPECTS],
    chapter="vicinal.analyses.suspects.chapter:SuspectsChapter",
)

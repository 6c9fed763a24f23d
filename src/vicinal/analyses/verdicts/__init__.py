"""A verdict per variable, from the tests of all, and how firmly it holds."""

from vicinal.analyses.declaration import Analysis
from vicinal.analyses.verdicts.tables import TABLES

ANALYSIS = Analysis(
    "verdicts",
    run="vicinal.analyses.verdicts.run:run",
    tables=TABLES,
    chapter="vicinal.analyses.verdicts.chapter:VerdictsChapter",
)

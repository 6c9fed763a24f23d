"""The classic statistics again, by esda and statsmodels. A disagreement fails the run."""

from vicinal.analyses.crosscheck.tables import TABLES
from vicinal.analyses.declaration import Analysis

ANALYSIS = Analysis(
    "crosscheck",
    run="vicinal.analyses.crosscheck.run:run",
    tables=TABLES,
    chapter="vicinal.analyses.crosscheck.chapter:CrosscheckChapter",
)

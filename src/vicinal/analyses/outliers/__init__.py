"""Places that differ from their surroundings."""

from vicinal.analyses.declaration import Analysis
from vicinal.analyses.outliers.tables import TABLES

ANALYSIS = Analysis(
    "outliers",
    run="vicinal.analyses.outliers.run:run",
    tables=TABLES,
    settings="vicinal.analyses.outliers.settings:Outliers",
    chapter="vicinal.analyses.outliers.chapter:OutliersChapter",
)

"""How the variables go together."""

from vicinal.analyses.covariance.tables import TABLES
from vicinal.analyses.declaration import Analysis

ANALYSIS = Analysis(
    "covariance",
    run="vicinal.analyses.covariance.run:run",
    tables=TABLES,
    settings="vicinal.analyses.covariance.settings:Covariance",
    chapter="vicinal.analyses.covariance.chapter:CovarianceChapter",
)

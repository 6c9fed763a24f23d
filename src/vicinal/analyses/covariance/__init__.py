"""How the variables go together."""

from vicinal.analyses.covariance.settings import Covariance
from vicinal.analyses.covariance.tables import TABLES
from vicinal.analyses.declaration import Analysis

ANALYSIS = Analysis(
    "covariance",
    run="vicinal.analyses.covariance.run:run",
    tables=TABLES,
    settings=Covariance,
    chapter="vicinal.analyses.covariance.chapter:CovarianceChapter",
)

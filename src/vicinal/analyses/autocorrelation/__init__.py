"""Global and local tests of each variable, and the places that could overturn them."""

from vicinal.analyses.autocorrelation.tables import TABLES
from vicinal.analyses.declaration import Analysis

ANALYSIS = Analysis(
    "autocorrelation",
    run="vicinal.analyses.autocorrelation.run:run",
    tables=TABLES,
    settings="vicinal.analyses.autocorrelation.settings:Autocorrelation",
    chapter="vicinal.analyses.autocorrelation.chapter:AutocorrelationChapter",
    by_variable=True,
)

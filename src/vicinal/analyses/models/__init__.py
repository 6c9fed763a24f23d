"""Whether a variable is still clustered once others are allowed for."""

from vicinal.analyses.declaration import Analysis
from vicinal.analyses.models.tables import TABLES

ANALYSIS = Analysis(
    "models",
    run="vicinal.analyses.models.run:run",
    tables=tuple(TABLES.values()),
    settings="vicinal.analyses.models.settings:Model",
    chapter="vicinal.analyses.models.chapter:ModelsChapter",
    on_request=True,
)

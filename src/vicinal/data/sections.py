"""The report's sections that a study can comment on: each one's name, and how its key begins."""

SECTIONS = {
    **{name: name for name in ("summary", "places", "events", "indices", "similar", "correlations")},
    "models": "model-",
    "regions": "by-region",
    "suspects": "suspects",
    "audit": "data-audit",
    "methods": "methods",
}

"""The report's sections that a study can comment on: each one's name, and how its key begins."""

SECTIONS = {
    **{name: name for name in ("summary", "change", "events", "indices", "places")},
    **{name: name for name in ("patterns", "correlations", "similar", "suspects", "methods")},
    "models": "model-",
    "regions": "by-region",
    "audit": "data-audit",
}

"""What other chapters ask of the noise checks."""

from vicinal.report.results import Results


def has_margins(results: Results) -> bool:
    """Whether any indicator was analysed with its margins of error."""
    return bool((results.tables["noise"]["check"] == "margin_share").any())

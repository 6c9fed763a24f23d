"""Why a verdict is missing. Reasons that belong to a test pass through from the autocorrelation table."""

from enum import StrEnum


class Reason(StrEnum):
    """The codes that this package adds to `reason` columns."""

    TOO_FEW_PERMUTATIONS = "too_few_permutations"
    """No shuffle was as extreme as the map, yet there were too few to pass the correction over variables."""

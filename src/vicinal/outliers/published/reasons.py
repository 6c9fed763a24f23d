"""Why a published detector cannot apply."""

from enum import StrEnum


class Reason(StrEnum):
    TOO_FEW_UNITS = "too_few_units"
    """There are too few complete units for this detector."""
    TOO_MANY_VARIABLES = "too_many_variables"
    """The detector cannot handle this many variables on a map of this size."""
    TOO_FEW_VARIABLES = "too_few_variables"
    """The detector needs at least two variables."""
    CONSTANT = "constant"
    """No variable varies."""

"""Why a row of the noise table has no value."""

from enum import StrEnum


class Reason(StrEnum):
    MISSING = "missing"
    """The place has no usable count, or the variable was not tested."""
    CONSTANT = "constant"
    """The variable does not vary."""
    TOO_FEW_UNITS = "too_few_units"
    """Too few places have data."""
    TOO_FEW_DRAWS = "too_few_draws"
    """Too few shuffles were drawn to judge their distribution."""

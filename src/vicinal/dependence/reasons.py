"""Why a test has no result, or a result needs care."""

from enum import StrEnum


class Reason(StrEnum):
    """The codes in the `reason` column of this package's tables."""

    MISSING = "missing"
    """The unit has no value."""
    ISLAND = "island"
    """The unit has no neighbour with a value."""
    CONSTANT = "constant"
    """All units have the same value."""
    TOO_FEW_UNITS = "too_few_units"
    """Fewer than four units have a value and a neighbour."""
    NO_VARIANCE = "no_variance"
    """Every arrangement of the values gives the same statistic, as when all units neighbour each other."""
    NEGATIVE_VALUES = "negative_values"
    """Getis-Ord G needs values that are not negative."""
    TOO_FEW_POSITIVE = "too_few_positive"
    """Getis-Ord G needs two or more positive values."""
    TIES = "ties"
    """Over half of the values are equal, so no robust slope is defined; rely on rank Moran."""
    NO_FIT = "no_fit"
    """Too few distinct values remain after trimming to fit a robust slope."""
    EXACT_FIT = "exact_fit"
    """Half of the points lie on one line, so all four robust slopes are that line's. The test still holds."""
    TOO_FEW_PERMUTATIONS = "too_few_permutations"
    """With so few shuffles, not even the most extreme result could pass the correction for many tests."""

"""The codes that the outlier tables use; the report translates them."""

from enum import StrEnum


class Reason(StrEnum):
    """Why a variable is left out of the joint steps, or a unit is not tested."""

    MISSING = "missing"
    """The variable has no value, or the unit has too few."""
    CONSTANT = "constant"
    """The variable has one value everywhere."""
    TIES = "ties"
    """The variable has one value in half the units or more."""
    GAPPY = "gappy"
    """With this variable, too few units would be complete."""
    SIZE_ONLY = "size_only"
    """The variable only measures a unit's size."""
    REDUNDANT = "redundant"
    """The variable follows from others."""
    REFERENCE_PART = "reference_part"
    """The first part of a composition, which enters through the other parts' log-ratios."""
    ZERO_POPULATION = "zero_population"
    """Nobody lives in the unit."""
    TOO_FEW_UNITS = "too_few_units"
    """Too few units are complete to learn what is ordinary."""
    NO_VARIABLES = "no_variables"
    """Every variable was left out."""
    SAME_LOCATION = "same_location"
    """Most units share their location with all their nearest units."""
    NOT_HOMOGENEOUS = "not_homogeneous"
    """The unit's neighbourhood is not among the most homogeneous, which alone are tested."""


class Status(StrEnum):
    """A detector's finding on a unit, from the strongest down."""

    OUTLIER = "outlier"
    """The evidence holds after allowing for the number of units."""
    UNUSUAL = "unusual"
    """The row or one cell stands out, as it does by chance for up to about one unit in a hundred."""
    ORDINARY = "ordinary"
    """Nothing stands out."""
    NOT_TESTED = "not_tested"
    """See the reason."""


class Kind(StrEnum):
    """How a unit stands out."""

    POWER_OF_TEN = "power_of_ten"
    """It fits its surroundings once the decimal point of one cell is moved."""
    MISPLACED = "misplaced"
    """It is ordinary for the whole map and wrong for its place."""
    EXTREME = "extreme"
    """It is far from what its neighbours suggest."""
    EXTREME_GLOBAL = "extreme_global"
    """It is far from what its neighbours suggest, and a global outlier too."""

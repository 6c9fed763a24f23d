"""Why a row, the screen or a matrix is left out."""

from enum import StrEnum


class Reason(StrEnum):
    TOO_FEW_UNITS = "too_few_units"
    """Too few units have every variable."""
    TOO_FEW_VARIABLES = "too_few_variables"
    """Correlations need two variables."""
    CONSTANT = "constant"
    """A variable has one value in all complete units."""
    REDUNDANT = "redundant"
    """Some variables follow exactly from each other."""
    NO_NEIGHBOURS = "no_neighbours"
    """No two of the units used are neighbours."""
    SCREENED = "screened"
    """The unit lies far from the rest."""
    INCOMPLETE = "incomplete"
    """The unit has a missing cell."""
    TURNED_OFF = "turned_off"
    """The screen was not asked for."""
    SCREEN_DEGENERATE = "screen_degenerate"
    """The screen would have left variables constant or redundant, so no row was dropped."""

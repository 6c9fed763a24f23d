"""The words that stand in tables for statuses and reasons. Reports translate them."""

from enum import StrEnum
from typing import Literal

# The choices of a study, which tables repeat.
Detector = Literal["conditional", "chen", "harris", "filzmoser", "ernst", "ssmrcd"]
Test = Literal[
    "moran", "rank_moran", "geary", "getis_ord", "dray_positive", "dray_negative", "s", "lts", "mm", "rewlse"
]
Alternative = Literal["greater", "less", "two-sided"]
CovarianceMethod = Literal["blocked", "rie", "linear", "clipping", "sample"]


class Reason(StrEnum):
    """Why something has no result or is left out, or what was done to it."""

    MISSING = "missing"
    """The place or the variable has no value, or too few."""
    CONSTANT = "constant"
    """All places have the same value."""
    TIES = "ties"
    """Half of the places or more have the same value."""
    TOO_FEW_UNITS = "too_few_units"
    """Too few places have the data that the method needs."""
    TOO_FEW_VARIABLES = "too_few_variables"
    """The method needs at least two variables."""
    REDUNDANT = "redundant"
    """A variable follows from others."""

    # Reading and joining
    EMPTY = "empty"
    """The shape has no area, or the column no number. It is left out."""
    REPAIRED_SHAPE = "repaired_shape"
    """The shape was invalid and has been repaired."""
    DISSOLVED = "dissolved"
    """Several features with this code were united."""
    NO_CODE = "no_code"
    """The feature has no code. It is left out."""
    NOT_AN_AREA = "not_an_area"
    """The feature is a line. It is left out."""
    CROSSES_180 = "crosses_180"
    """The shape crosses the 180th meridian and has been cut there."""
    RECODED = "recoded"
    """The crosswalk gave the unit a new code."""
    MERGED = "merged"
    """The unit is made of several units of the table."""
    SPLIT = "split"
    """The unit holds a share of a unit of the table."""
    MISSING_PART = "missing_part"
    """One of the units that make up this one has no row."""
    ABSENT_ROW = "absent_row"
    """The unit has rows, but lacks one that the value needs and that is not taken for a zero."""
    ABOVE_BASE = "above_base"
    """The count exceeds its base, as hardly any other unit's does."""
    CODE = "code"
    """The column holds codes or years, which measure nothing."""
    COUNTER = "counter"
    """The column numbers the rows."""
    TEXT = "text"
    """The column holds text."""
    MARGIN = "margin"
    """The column holds margins of error, standard errors or confidence bounds."""
    NOT_SUMMABLE = "not_summable"
    """The column is a median, a rate or a repeated figure, whose rows `aggregate` cannot add up."""
    GEOMETRY = "geometry"
    """The column holds coordinates, or the map's own bookkeeping."""

    # Tests of dependence
    ISLAND = "island"
    """The unit has no neighbour with a value."""
    NO_VARIANCE = "no_variance"
    """Every arrangement of the values gives the same statistic, as when all units neighbour each other."""
    NEGATIVE_VALUES = "negative_values"
    """Getis-Ord G needs values that are not negative."""
    TOO_FEW_POSITIVE = "too_few_positive"
    """Getis-Ord G needs two or more positive values."""
    NO_FIT = "no_fit"
    """Too few distinct values remain after trimming to fit a robust slope."""
    EXACT_FIT = "exact_fit"
    """Half of the points lie on one line, so all four robust slopes are that line's. The test still holds."""
    TOO_FEW_PERMUTATIONS = "too_few_permutations"
    """With so few shuffles, not even the most extreme result could pass the correction for many tests."""

    # Joint variables and outliers
    GAPPY = "gappy"
    """With this variable, too few units would be complete."""
    SIZE_ONLY = "size_only"
    """The variable only measures a unit's size."""
    REFERENCE_PART = "reference_part"
    """The first part of a composition, which enters through the other parts' log-ratios."""
    ZERO_POPULATION = "zero_population"
    """Nobody lives in the unit."""
    ONLY_A_BOUND = "only_a_bound"
    """A value is censored, as in `250,000+`, and too few others are left to test."""
    NO_VARIABLES = "no_variables"
    """Every variable was left out."""
    SAME_LOCATION = "same_location"
    """Most units share their location with all their nearest units."""
    NOT_HOMOGENEOUS = "not_homogeneous"
    """The unit's neighbourhood is not among the most homogeneous, which alone are tested."""
    TOO_MANY_VARIABLES = "too_many_variables"
    """The detector cannot handle this many variables on a map of this size."""

    # Periods
    TOO_FEW_PERIODS = "too_few_periods"
    """The series is too short for the method."""
    BREAK = "break"
    """A break in the series leaves too few values that can be compared."""

    # Spatial models
    PARAMETER_AT_BOUND = "parameter_at_bound"
    """The likelihood still rises where the spatial parameter reaches -1 or 1."""
    NOT_ROW_STANDARDISED = "not_row_standardised"
    """The model needs weights that sum to at most one for each place."""

    # Covariance and noise
    NO_NEIGHBOURS = "no_neighbours"
    """No two of the units used are neighbours."""
    SCREENED = "screened"
    """The unit lies far from the rest."""
    INCOMPLETE = "incomplete"
    """The unit has a missing cell."""
    APPROXIMATE = "approximate"
    """The search for similar places reached its limit, so nearer ones may exist."""
    TURNED_OFF = "turned_off"
    """The screen was not asked for."""
    SCREEN_DEGENERATE = "screen_degenerate"
    """The screen would have left variables constant or redundant, so no row was dropped."""
    TOO_FEW_DRAWS = "too_few_draws"
    """Too few shuffles were drawn to judge their distribution."""


class Match(StrEnum):
    """How a table's code and a place found each other, or which of them is lacking."""

    MATCHED = "matched"
    REPAIRED = "repaired"
    NO_ROW = "no_row"
    NO_POLYGON = "no_polygon"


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


class Flag(StrEnum):
    """The flags whose meaning is known. Any other is kept as the publisher wrote it."""

    BREAK = "break"
    PROVISIONAL = "provisional"
    UNRELIABLE = "unreliable"
    CONFIDENTIAL = "confidential"
    UNAVAILABLE = "unavailable"
    ESTIMATED = "estimated"
    REVISED = "revised"
    FORECAST = "forecast"
    OTHER_DEFINITION = "other_definition"
    CENSORED = "censored"


class Formed(StrEnum):
    """How the figure of many places is formed."""

    RATE = "rate"
    """Summed counts over summed bases."""
    RATIO = "ratio"
    """Summed values over summed bases."""
    SUM = "sum"
    """The sum of a head count."""
    WEIGHTED_MEAN = "weighted_mean"
    """The mean of the values, weighted by population."""
    MEDIAN = "median"
    """The median of the places' values, where the study has no population."""


class EventKind(StrEnum):
    """What came after a value that left its course."""

    SPIKE = "spike"
    """The next value went more than half of the way back."""
    STEP = "step"
    """The next value stayed nearer to the new level."""
    LATEST = "latest"
    """No comparable value has followed."""


class Verdict(StrEnum):
    """Whether neighbours resemble each other."""

    CLUSTERED = "clustered"
    DISPERSED = "dispersed"
    NO_EVIDENCE = "no_evidence"
    NOT_TESTED = "not_tested"


class Strength(StrEnum):
    """How far rank Moran lies from its value under chance."""

    STRONG = "strong"
    MODERATE = "moderate"
    WEAK = "weak"
    NEGLIGIBLE = "negligible"


class Cluster(StrEnum):
    """A place's own level, then its neighbours'."""

    HIGH_HIGH = "high-high"
    LOW_LOW = "low-low"
    HIGH_LOW = "high-low"
    LOW_HIGH = "low-high"
    NONE = "none"
    NOT_TESTED = "not_tested"


class Spot(StrEnum):
    """The level of a place and its neighbours together."""

    HOT = "hot"
    COLD = "cold"
    NONE = "none"
    NOT_TESTED = "not_tested"


class Side(StrEnum):
    """The level of a zone."""

    HIGH = "high"
    LOW = "low"


class Course(StrEnum):
    """A zone's change, beside the whole map's."""

    ROSE = "rose"
    """It rose, and the whole map did not."""
    ROSE_MORE = "rose_more"
    ROSE_LESS = "rose_less"
    HELD = "held"
    """It stayed the same, and the whole map did not."""
    FELL_LESS = "fell_less"
    FELL_MORE = "fell_more"
    FELL = "fell"
    """It fell, and the whole map did not."""


class SpotTrend(StrEnum):
    """A spot through time. All but the fading ones are spots in the current period."""

    NEW_HOT = "new_hot"
    LASTING_HOT = "lasting_hot"
    HOT = "hot"
    """A hot spot now, but neither clearly new nor lasting."""
    FADING_HOT = "fading_hot"
    NEW_COLD = "new_cold"
    LASTING_COLD = "lasting_cold"
    COLD = "cold"
    """Likewise."""
    FADING_COLD = "fading_cold"
    NONE = "none"
    NOT_TESTED = "not_tested"


class Trend(StrEnum):
    """How a place moves against the others, whether a high value is good or bad."""

    PULLING_AWAY = "pulling_away"
    """It rises faster, or falls more slowly."""
    FALLING_BEHIND = "falling_behind"
    """It rises more slowly, or falls faster."""
    NONE = "none"
    NOT_TESTED = "not_tested"


class Scale(StrEnum):
    """How a variable's values are compared, between periods and between places."""

    RATIO = "ratio"
    DIFFERENCE = "difference"


class Span(StrEnum):
    """The periods between which a change is taken."""

    LAST = "last"
    WHOLE = "whole"


class Growth(StrEnum):
    """How a measure of the whole map changed over the span."""

    GREW = "grew"
    SHRANK = "shrank"
    NONE = "none"
    NOT_TESTED = "not_tested"


class Fault(StrEnum):
    """What may be wrong with a figure."""

    DECIMAL_SLIP = "decimal_slip"
    """The value fits once its decimal point is moved."""
    WRONG_FACTOR = "wrong_factor"
    """The value is off by a factor that is no power of ten."""
    WRONG_DIGIT = "wrong_digit"
    """The value fits with one digit changed, or two transposed."""
    MISSING_CODE = "missing_code"
    """A zero, or a code such as 9999, stands for a missing value."""
    EXCHANGED_ROWS = "exchanged_rows"
    """Two places have each other's figures."""
    EXCHANGED_COLUMNS = "exchanged_columns"
    """Two figures of one place have changed columns."""
    WRONG_UNIT = "wrong_unit"
    """A block of places gives a column in another unit."""
    SHIFTED_ROWS = "shifted_rows"
    """In a block of places, each has the figures of the row next to its own."""
    COPIED_ROW = "copied_row"
    """The figures are those of the period or release before, where nearly all others moved."""
    WRONG_BASE = "wrong_base"
    """The population, or the base of a rate, is wrong."""
    BROKEN_RULE = "broken_rule"
    """The figure breaks one of the study's `rules`, or its variable's `range`."""


# Those that lie within one place's row.
CELL_FAULTS = (
    Fault.DECIMAL_SLIP,
    Fault.WRONG_FACTOR,
    Fault.WRONG_DIGIT,
    Fault.MISSING_CODE,
    Fault.EXCHANGED_COLUMNS,
)


class Decision(StrEnum):
    """What a reviewer made of a suspect."""

    CONFIRM = "confirm"
    """The figure is right."""
    CORRECT = "correct"
    """The figure is replaced."""
    REMOVE = "remove"
    """The figure is left missing."""


class Estimator(StrEnum):
    """How a model is fitted."""

    OLS = "ols"
    """Least squares."""
    ROBUST = "robust"
    """The MM-estimate, which gives far places little or no weight."""
    ERROR = "error"
    """The spatial error model: what is unexplained goes with that of the neighbours."""
    LAG = "lag"
    """The spatial lag model: a value goes with those of the neighbours."""


class Remainder(StrEnum):
    """Whether a variable is found clustered before, and after, its predictors are allowed for."""

    STILL_CLUSTERED = "still_clustered"
    """Before and after."""
    NO_LONGER_CLUSTERED = "no_longer_clustered"
    """Only before."""
    NEWLY_CLUSTERED = "newly_clustered"
    """Only after."""
    NOT_CLUSTERED = "not_clustered"
    """Neither."""
    NOT_TESTED = "not_tested"

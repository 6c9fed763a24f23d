"""Constants that both the statistics and the report's account of them use. Importing them costs nothing."""

from vicinal.data.codes import Strength

# More than this is a column of codes or names given as `region` by mistake, and a page each takes gigabytes.
MOST_REGIONS = 500

DEFAULT_DETECTOR = "conditional"
# The nearest units from which it predicts each one.
DEFAULT_K = 16
UNUSUAL_LEVEL = 0.01
# Low enough that about one sound unit in a hundred is still unusual, by its row or by a cell.
UNUSUAL_CELL_LEVEL = 0.002
# From this probability an open suspect leads page one, fails `validate` and can hold a release.
PROBABLE_ERROR = 0.9

# A verdict of "dispersed" needs a q-value this many times below alpha.
DISPERSED_FACTOR = 5
# The least distance of rank I from its null mean for each word.
STRENGTHS = {Strength.STRONG: 0.5, Strength.MODERATE: 0.25, Strength.WEAK: 0.1, Strength.NEGLIGIBLE: 0.0}

"""Colours that readers with any common colour blindness can tell apart.

Ramps follow ColorBrewer's YlGnBu, RdBu and PuOr schemes, and every pair of classes also differs in lightness
or along the blue-orange axis.
"""

INK = "#1c2733"
MUTED = "#5b6773"
RULE = "#d5dae0"
BLUE = "#1f5a96"
ORANGE = "#c4490b"
# The dots of a class that is `PLAIN` on the map.
DOT = "#7f93a8"
PALE_BLUE = "#a9cbe6"
PLAIN = "#e4e8ec"
# Places with no result are hatched in this colour, so that they never pass for a class.
HATCH = "#6b7580"
# Places across the border of a region.
OUTSIDE = "#f7f7f4"

RAMP = ("#eef3b0", "#b5e0b4", "#6fc4bd", "#33a0c2", "#2366ab", "#1b2f7d")
CHANGE = ("#542788", "#8073ac", "#b2abd2", "#d8daeb", "#f3f1ec", "#fee0b6", "#fdb863", "#e08214", "#a04c04")
# Places whose values cannot be compared across a break in their series.
BREAK = "#8a9690"
DIVERGING = ("#2166ac", "#67a9cf", "#d1e5f0", "#f7f7f7", "#fddbc7", "#ef8a62", "#b2182b")

"""Each place's nearest in all indicators together. See [similar places](methods/similar.md)."""

from vicinal.data.codes import Reason
from vicinal.data.tables import ID, VARIABLE, Column, Table, columns

SIMILAR = Table(
    "similar",
    "Each place's five similar places, or one row with the reason why it has none.",
    [
        ID,
        Column("similar_id", str, "The code of the similar place"),
        Column("order", int, "1 for the nearest"),
        Column("distance", float, "Two places taken at random are about 1.2 apart"),
        Column("differs_most", str, "The variable on which the two differ most; empty if on none"),
        Column("reason", Reason, "Why it has none; or that its list is `incomplete` or `approximate`"),
    ],
    bulky=True,
)
DIFFERENCES = Table(
    "similar_differences",
    "The variables, at most three, on which a place clearly lies above or below all its similar places.",
    [
        ID,
        VARIABLE,
        Column("order", int, "1 for the widest gap"),
        *columns("value similar_value", float, "The place's value, and the median of its similar places"),
        Column("gap", float, "Their difference, in robust standard deviations of the transformed variable"),
    ],
    keys=["id", "variable"],
    bulky=True,
)
TABLES = (SIMILAR, DIFFERENCES)

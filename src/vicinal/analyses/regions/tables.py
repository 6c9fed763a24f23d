"""Each region's figure, and the whole map's. See [regions](methods/regions.md)."""

from vicinal.data.codes import Formed
from vicinal.data.tables import VARIABLE, Column, Table, columns

REGIONS = Table(
    "regions",
    "Each region's figure in each period, and its change from then to the current period.",
    [
        Column("region", str, "Empty for the whole map"),
        Column("period", str, "Empty for a study without dates"),
        VARIABLE,
        Column("value", float, "The figure of its places together. Empty if none has a value"),
        Column("formed_as", Formed, "How it is formed"),
        Column("n", int, "Places with a value, and with a weight if it needs one"),
        *columns(
            "then now", float, "The figure of the places compared, in this period and in the current one"
        ),
        Column("compared", int, "Places with both values, less `breaks` and `left_out`"),
        Column("breaks", int, "Places with both values and a break between them"),
        Column("across_breaks", bool, "Whether most have one. They are then compared all the same"),
        Column("left_out", str, "A place whose exceptional change would alone sway the region's"),
        Column("margin", float, "That of `value` at the study's `confidence`, if all its places have one"),
        Column("population", float, "That of the `n` places"),
    ],
    keys=["region", "period", "variable"],
)
TABLES = (REGIONS,)

"""The whole map, period by period. Only a dated study has this: see [time.md](time.md)."""

from vicinal.data.codes import Formed, Verdict
from vicinal.data.tables import VARIABLE, Column, Table, columns

REGIONS = Table(
    "regions",
    "Each region's figure in each period, and its change from then to the current period.",
    [
        Column("region", str, "Empty for the whole map"),
        Column("period", str, "The period"),
        VARIABLE,
        Column("value", float, "The figure of its places together"),
        Column("formed_as", Formed, "How it is formed"),
        Column("n", int, "Places with a value"),
        *columns(
            "then now", float, "The figure of the places compared, in this period and in the current one"
        ),
        Column("compared", int, "Places with both values, less `breaks` and `left_out`"),
        Column("breaks", int, "Places with both values and a break between them"),
        Column("across_breaks", bool, "Whether most have one. They are then compared all the same"),
        Column("left_out", str, "A place whose exceptional change would alone sway the region's"),
    ],
    keys=["region", "period", "variable"],
)
TABLES = (
    Table(
        "history",
        "Each variable's figure and verdict in each period.",
        [
            VARIABLE,
            Column("period", str, "The period"),
            Column("n", int, "Places with a value"),
            Column("overall", float, "The figure of those places together"),
            Column("median", float, "That of their values"),
            Column("rank_moran", float, "As in verdicts.csv"),
            Column("verdict", Verdict, "Whether neighbours resemble each other"),
            Column(
                "comparable",
                float,
                "The latest `overall`, carried back by each step's change among the places that have both "
                "values. Read change from this: places that come or go do not move it",
            ),
            Column("formed_as", Formed, "How `overall` is formed. Empty if it cannot be"),
        ],
        keys=["variable", "period"],
    ),
    REGIONS,
)

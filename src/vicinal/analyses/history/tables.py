"""The whole map, period by period. Only a dated study has this: see [time.md](time.md)."""

from vicinal.data.codes import Formed, Verdict
from vicinal.data.tables import VARIABLE, Column, Table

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
)

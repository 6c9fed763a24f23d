"""The classic statistics again, by other libraries. See [the tests](methods/autocorrelation.md)."""

from typing import get_args

from vicinal.data.codes import Test
from vicinal.data.tables import VARIABLE, Column, Table, columns

TABLES = (
    Table(
        "crosscheck",
        "Our figures beside a peer's.",
        [
            VARIABLE,
            Column("test", get_args(Test), "The test"),
            Column("quantity", str, "The column of autocorrelation.csv"),
            Column("peer", ("esda", "statsmodels"), "The other library"),
            *columns("ours theirs difference tolerance", float, "Both figures, their gap, and its limit"),
            Column("agrees", bool, "Whether the gap is within the limit"),
        ],
        keys=["variable", "test", "quantity", "peer"],
    ),
)

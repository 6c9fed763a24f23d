"""Figures that may be wrong. See [suspects](methods/suspects.md)."""

from vicinal.data.codes import Decision, Fault
from vicinal.data.tables import ID, Column, Table, columns

SUSPECTS = Table(
    "suspects",
    "Each figure that is more likely wrong than right, by probability times impact. "
    "One that the last release listed stays until its value changes.",
    [
        ID,
        Column("period", str, "Empty for a study without dates"),
        Column("variable", str, "A variable or `population`. Of a wrong row, the most telling"),
        Column("kind", Fault, "The likeliest fault"),
        Column(
            "group",
            str,
            "Shared by the rows of one finding: a block, a pair, or one place's cells",
        ),
        *columns("value expected", float, "The value, and what the other figures suggest"),
        Column("suggested_value", float, "The value with the fault undone"),
        Column("probability", float, "That the figure is wrong. 1 where it breaks a rule"),
        Column("impact", float, "How far the error would move the whole map's figure"),
        Column("decision", Decision, "The reviewer's. A suspect without one is open"),
    ],
)

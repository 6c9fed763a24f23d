"""The published tables."""

from vicinal.data.tables import Table

TABLES = (
    Table("verdicts"),
    Table("autocorrelation"),
    Table("culprits"),
    Table("sensitivity"),
)

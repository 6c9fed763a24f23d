"""The published tables."""

from vicinal.data.tables import Table

TABLES = (
    Table("outliers"),
    Table("expected"),
)

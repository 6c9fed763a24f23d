"""The published tables."""

from vicinal.data.tables import Table

TABLES = (
    Table("local_moran"),
    Table("resistance"),
    Table("witnesses"),
    Table("worst_case"),
    Table("worst_case_witnesses"),
    Table("hairs"),
)

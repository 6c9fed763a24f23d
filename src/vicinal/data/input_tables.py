"""The tables that every release has, whatever its analyses."""

from vicinal.data.tables import Table

TABLES = tuple(
    map(
        Table,
        [
            "units",
            "variables",
            "join",
            "shapes",
            "left_out",
            "set_aside",
            "neighbours",
            "neighbourhoods",
            "changes",
        ],
    )
)

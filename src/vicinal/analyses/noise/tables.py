"""How much of what was found could be chance. See [noise checks](stein.md#noise-checks)."""

from vicinal.data.tables import ID, REASON, VARIABLE, Column, Table, columns

CHECKS = (
    "too_small",
    "too_small_total",
    "chance_share",
    "outlier_chance",
    "margin_share",
    "outlier_margin",
    "gaussian_p",
)

TABLES = (
    Table(
        "noise",
        "Each check of a variable, or of one of its places.",
        [
            VARIABLE,
            Column("check", CHECKS, "The check"),
            ID,
            *columns("value low high", float, "The check's result, and its bounds"),
            Column("warning", bool, "Whether the check warns"),
            Column("n", int, "The places, neighbours or shuffles that it rests on"),
            *columns("count expected", float, "The place's count, and the count or estimate expected"),
            Column("p_adjusted", float, "`value`, corrected for all counts and estimates of the study"),
            Column("gap", float, "The normal gap of the shuffled statistic"),
            *columns("kolmogorov kolmogorov_margin", float, "Its Kolmogorov distance, and the 95% margin"),
            REASON,
        ],
    ),
)

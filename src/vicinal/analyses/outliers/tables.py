"""Unusual places. See [the method](methods/outliers.md) and
[the published detectors](methods/published-detectors.md).
"""

from typing import get_args

from vicinal.data.codes import Detector, Kind, Status
from vicinal.data.tables import ID, REASON, Column, Table, Watch, columns

TABLES = (
    Table(
        "outliers",
        "Each detector's finding on each place. The columns from `p_value` to `remote`, and `ratio_to`, are "
        "for `conditional` only.",
        [
            ID,
            Column("method", get_args(Detector), "The detector"),
            Column("score", float, "The detector's own"),
            Column("status", Status, "Its finding"),
            REASON,
            Column("rank", int, "1 is the most unusual place"),
            Column("scope", ("global", "local", "both", "neither"), "Which kind of outlier it is"),
            Column("p_value", float, "Of the whole row against its neighbours"),
            Column("q_value", float, "`p_value`, corrected over places"),
            Column("cell_p_value", float, "Of its worst single cell"),
            Column("log_bayes_factor", float, "Evidence that the row belongs elsewhere"),
            Column("posterior", float, "The probability that it is misplaced or has a slipped decimal point"),
            Column("kind", Kind, "How it stands out"),
            Column("driver", str, "The variable that stands out most"),
            *columns(
                "driver_value driver_expected driver_share",
                float,
                "The driver's value, what the neighbours suggest, and its part of the distance",
            ),
            Column("likely_error", bool, "Whether to check the source"),
            Column("suggested_value", float, "The value with its decimal point moved"),
            Column("exchanged_with", str, "The place whose row would fit here"),
            *columns(
                "global_distance global_cutoff", float, "Robust distance from all places, and its limit"
            ),
            *columns("local_distance local_cutoff", float, "Distance from the neighbours, and its limit"),
            Column("spacing", float, "The mean distance to the nearest places"),
            Column("remote", bool, "Whether `spacing` makes the comparison weak"),
            Column(
                "homogeneity",
                float,
                "For `ernst`: the smallest share of most homogeneous neighbourhoods that includes this one",
            ),
            Column("ratio_to", str, "If a ratio is why it stands out: the variable that divides the driver"),
        ],
        keys=["id", "method"],
        watch=[
            Watch(
                "outlier",
                "status",
                "A place's `conditional` status, with its driver. A place that is gone or has lost a value "
                "is not listed as removed",
                where={"method": ["conditional"]},
                finding=Status.OUTLIER,
                variable="driver",
                settings=["compositions", "outliers"],
            )
        ],
        bulky=True,
    ),
    Table(
        "expected",
        "What the neighbours suggest.",
        [ID],
        keys=["id"],
        per_variable="The expected value, in the variable's unit",
        bulky=True,
    ),
)

"""Values that left the course of their place's past and its neighbours. See [events](methods/events.md)."""

from vicinal.data.codes import EventKind, Status
from vicinal.data.tables import ID, VARIABLE, Column, Table, columns

PERIOD = Column("period", str, "The period")

TABLES = (
    Table(
        "events",
        "Each value that stands out, the latest period first and within it the highest score.",
        [
            ID,
            PERIOD,
            VARIABLE,
            Column("kind", EventKind, "What came after it"),
            *columns("value expected", float, "The value, and what its past and its neighbours suggest"),
            Column("score", float, "How suspect the value is, on the scale of a normal deviate"),
            Column(
                "status",
                (Status.OUTLIER, Status.UNUSUAL),
                "An `outlier` is an event. An `unusual` value would be one if large jumps were rarer",
            ),
        ],
        keys=["id", "period", "variable"],
    ),
    Table(
        "event_counts",
        "How many values could be compared with an earlier one, and how many were events.",
        [PERIOD, VARIABLE, *columns("tested events", int, "The values compared, and the events among them")],
        keys=["period", "variable"],
    ),
)

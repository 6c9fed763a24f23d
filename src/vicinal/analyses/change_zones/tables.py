"""Connected areas where a variable changed otherwise than elsewhere. See [zones](methods/zones.md)."""

from vicinal.analyses.zones.tables import DESCRIPTION, FORMED, NAMED_AFTER, ZONE
from vicinal.data.codes import Course, Scale
from vicinal.data.tables import ID, VARIABLE, Column, Table, columns

TABLES = (
    Table(
        "change_zones",
        "Each zone of change. All figures rest on the places with both values and no break between them.",
        [
            VARIABLE,
            ZONE,
            Column("course", Course, "Its change, beside the whole map's"),
            *DESCRIPTION,
            *columns("start end", str, "The periods compared"),
            *columns("value_before overall_before", float, "Both figures at `start`"),
            Column("scale", Scale, "How changes are compared"),
            *NAMED_AFTER,
            FORMED,
        ],
        keys=["variable", "zone"],
    ),
    Table(
        "change_zone_members",
        "The places in each zone of change.",
        [VARIABLE, ZONE, ID],
        keys=["variable", "id"],
    ),
)

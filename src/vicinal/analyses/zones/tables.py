"""Connected areas where a variable is high or low. See [zones](methods/zones.md)."""

from vicinal.data.codes import Formed, Side
from vicinal.data.tables import ID, REGION, VARIABLE, Column, Table, columns

ZONE = Column("zone", int, "Numbered within the variable, the heaviest first")
OWN_ZONE = Column("zone", int, "Numbered within the variable, region by region")
SIDE = Column("side", Side, "Its level")
DESCRIPTION = [
    Column("name", str, "Its most populous places, with their regions where the names alone do not tell"),
    Column("places", int, "The number of members"),
    Column("population", float, "Theirs, if each has one"),
    Column("value", float, "The zone's figure"),
    Column("p_value", float, "The share of shuffled maps with a zone as heavy. It tests no single member"),
    Column("overall", float, "The whole map's figure, formed in the same way"),
]
NAMED_AFTER = columns("first_id second_id third_id", str, "The places in `name`")
FORMED = Column(
    "formed_as",
    Formed,
    "How the figures are formed. Also `median` where a few places reverse the usual figure",
)

TABLES = (
    Table(
        "zones",
        "Each connected area whose values are higher or lower than chance would make them.",
        [VARIABLE, ZONE, SIDE, *DESCRIPTION, *NAMED_AFTER, FORMED],
        keys=["variable", "zone"],
    ),
    Table("zone_members", "The places in each zone.", [VARIABLE, ZONE, ID], keys=["variable", "id"]),
    Table(
        "regional_zones",
        "The zones that each region has on its own: high or low beside the rest of that region.",
        [
            REGION,
            VARIABLE,
            OWN_ZONE,
            SIDE,
            *DESCRIPTION[:-1],
            Column("overall", float, "The region's figure, formed in the same way"),
            Column("national", float, "The whole map's, likewise"),
            *NAMED_AFTER,
            FORMED,
        ],
        keys=["variable", "zone"],
    ),
    Table(
        "regional_zone_members",
        "The places in each of them.",
        [VARIABLE, OWN_ZONE, ID],
        keys=["variable", "id"],
    ),
)

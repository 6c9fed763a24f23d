"""Places that, with their neighbours, are high or low. See [clusters](methods/clusters.md)."""

from vicinal.data.codes import Spot
from vicinal.data.tables import ID, REASON, VARIABLE, Column, Table, columns

TABLES = (
    Table(
        "hot_spots",
        "Getis and Ord's Gi* of the values, and of their ranks. The report shows that of ranks.",
        [
            ID,
            VARIABLE,
            *columns("z_score p_value q_value", float, "Gi* of the values, and its test"),
            Column("spot", Spot, "The level of the place and its neighbours together"),
            REASON,
            *columns("rank_z_score rank_p_value rank_q_value", float, "Gi* of the ranks, and its test"),
            Column("rank_spot", Spot, "The spot of ranks"),
            *columns("borderline rank_borderline", bool, "Whether another seed could reverse the decision"),
        ],
        keys=["id", "variable"],
        bulky=True,
    ),
)

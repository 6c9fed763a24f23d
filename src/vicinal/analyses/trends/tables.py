"""Places and the map over the whole span of periods. See [trends](methods/trends.md)."""

from vicinal.data.codes import Growth, Scale, Span, SpotTrend, Trend, Verdict
from vicinal.data.tables import ID, REASON, VARIABLE, Column, Table, columns

ENDS = columns("start end", str, "The periods compared")
PLACES = Column("n", int, "The places that have comparable values in both")

TABLES = (
    Table(
        "trends",
        "Each place's slope beside its neighbours', and its hot spot through time.",
        [
            ID,
            VARIABLE,
            Column("slope", float, "Theil and Sen's, in the variable's unit per year"),
            Column("neighbours_slope", float, "The median of its neighbours' slopes"),
            Column("q_value", float, "`p_value`, corrected over the places"),
            Column("trend", Trend, "How it moves against the other places"),
            Column("hot_spot_trend", SpotTrend, "The `rank_spot` of hot_spots.csv, set against the past"),
            Column(
                "relative_slope",
                float,
                "Its yearly gain on the median place: in percent where the `scale` of convergence.csv is "
                "`ratio`, or else in the variable's unit",
            ),
            Column("p_value", float, "The two-sided test of `relative_slope`"),
            Column("periods", int, "The periods in which it has a value"),
            Column("has_break", bool, "Whether its series has a break. No values are compared across one"),
            REASON,
            Column("hot_spot_q_value", float, "Whether its neighbourhood has moved further than others do"),
        ],
        keys=["id", "variable"],
    ),
    Table(
        "change_clusters",
        "Whether neighbours changed alike. The report follows `rank_moran`.",
        [
            VARIABLE,
            Column("span", Span, "The last period, or the whole span"),
            *ENDS,
            Column("test", ("moran", "rank_moran", "mm"), "Classic, rank or robust Moran of the changes"),
            PLACES,
            *columns("statistic p_value q_value", float, "The statistic, and its test for clustering"),
            Column("verdict", Verdict, "Whether the changes cluster"),
            REASON,
        ],
        keys=["variable", "span", "test"],
    ),
    Table(
        "convergence",
        "Whether the gap between places, and their clustering, grew over the span.",
        [
            VARIABLE,
            *ENDS,
            PLACES,
            Column("scale", Scale, "Whether changes and gaps are ratios or differences"),
            Column("median_slope", float, "The median `slope` of trends.csv"),
            *columns("gap_start gap_end", float, "The ninth decile of the places over, or less, the first"),
            Column("gap_p_value", float, "The two-sided test of its change"),
            *columns(
                "clustering_start clustering_end", float, "Rank Moran on these places, with row weights"
            ),
            Column("clustering_p_value", float, "The two-sided test of its change"),
            Column("gap_q_value", float, "`gap_p_value`, corrected over the variables"),
            Column("gap", Growth, "How the gap changed"),
            Column("clustering_q_value", float, "`clustering_p_value`, corrected over the variables"),
            Column("clustering", Growth, "How the clustering changed"),
            REASON,
        ],
        keys=["variable"],
    ),
)

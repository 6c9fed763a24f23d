"""Written if the study names `indices`. See [the method](methods/indices.md)."""

from vicinal.data.tables import ID, REASON, VARIABLE, Column, Table, columns

INDEX = Column("index", str, "The index's name in the study")

TABLES = (
    Table(
        "indices",
        "Each place's score and rank.",
        [
            ID,
            INDEX,
            Column("score", float, "The weighted mean of the parts' normal scores, from -3 to 3"),
            Column("rank", int, "1 is the highest score. Ties share the first of their ranks"),
            *columns("rank_low rank_high", int, "The rank's interval, at the study's `confidence`"),
            Column("gaps", int, "How many parts have no value"),
            REASON,
        ],
        keys=["id", "index"],
    ),
    Table(
        "index_weights",
        "The parts of each index.",
        [
            INDEX,
            VARIABLE,
            Column("direction", ("up", "down"), "Whether a high value raises or lowers the index"),
            Column("weight", float, "Its share of the stated weights"),
            Column("effective_weight", float, "Its share of the index's variance, by the cleaned covariance"),
            Column("correlation", float, "With the index of the other parts, once turned in its direction"),
            Column("against", bool, "Whether that is clearly negative"),
            REASON,
        ],
        keys=["index", "variable"],
    ),
)

"""The published tables."""

from vicinal.data.tables import Table

TABLES = (
    Table("correlation"),
    Table("correlation_unscreened"),
    Table("rank_correlation"),
    Table("covariance"),
    Table("partial_correlation"),
    Table("innovation_correlation"),
    Table("eigenvalues"),
    Table("components"),
    Table("marchenko_pastur"),
    Table("screen"),
    Table("screen_effects"),
    Table("covariance_summary"),
)

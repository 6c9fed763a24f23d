"""[Local clusters](methods/clusters.md), and [how firmly the tests hold](methods/fragility.md)."""

from typing import get_args

from vicinal.data.codes import Alternative, Cluster, Test
from vicinal.data.tables import ID, REASON, VARIABLE, Column, Table, Watch, columns

# The study's keys that can change a test's result.
SETTINGS = ("weights", "autocorrelation", "seed")
TEST = Column("test", get_args(Test), "The test")
SEARCH = Column("search", ("one_value", "plausible", "removal"), "The changes allowed")
GOAL = Column("goal", ("accept", "reject"), "What the test is to do")
UNITS = Column("units", int, "The number of places that reach the goal")
P_VALUES = columns("p_before p_after", float, "The p-value without and with the changes")
ANSWER = (
    Column("found", bool, "Whether the goal was reached"),
    Column("bound", ("exact", "at_most", "none_within"), "How to read `units`"),
    Column("cap", int, "The most places tried"),
)
CHANGE = (
    ID,
    *columns("old_value new_value", float, "The value before and after; a removed place has no new one"),
    Column("step", int, "The order of the changes, from 1"),
)

TABLES = (
    Table(
        "local_moran",
        "Local clusters of the values, and of their ranks. The report shows those of ranks.",
        [
            ID,
            VARIABLE,
            *columns("statistic p_value q_value", float, "Local Moran of the values, and its test"),
            Column("cluster", Cluster, "The place's own level, then its neighbours'"),
            Column("permutations", int, "Shuffles used"),
            *columns("value lag", float, "The place's value and its neighbours', as tested"),
            *columns(
                "rank_statistic rank_p_value rank_q_value", float, "Local Moran of the ranks, and its test"
            ),
            Column("rank_cluster", Cluster, "The cluster of ranks"),
            *columns("rank_borderline borderline", bool, "Whether another seed could reverse the decision"),
            REASON,
        ],
        keys=["id", "variable"],
        watch=[
            Watch(
                "cluster",
                "rank_cluster",
                "The `rank_cluster` of a place that was tested both times, unless its old value is hidden",
                where={"rank_cluster": [code for code in Cluster if code != Cluster.NOT_TESTED]},
                settings=SETTINGS,
            )
        ],
        bulky=True,
    ),
    Table(
        "resistance",
        "How few places overturn a test.",
        [
            VARIABLE,
            TEST,
            SEARCH,
            UNITS,
            *P_VALUES,
            GOAL,
            Column("alternative", get_args(Alternative), "That of the p-values"),
            *ANSWER,
            *columns("z_before z_after", float, "The z-score without and with the changes"),
            REASON,
        ],
        keys=["variable", "test", "search"],
    ),
    Table(
        "witnesses",
        "The places that resistance.csv counts.",
        [VARIABLE, TEST, SEARCH, *CHANGE],
        keys=["variable", "test", "search", "id"],
    ),
    Table(
        "worst_case",
        "How few places force a test to accept or to reject, when any values are allowed.",
        [
            VARIABLE,
            TEST,
            GOAL,
            UNITS,
            Column("share", float, "`units` as a share of all"),
            *ANSWER,
            *columns("breakdown_at_least breakdown_at_most", int, "Bounds on a robust slope's breakdown"),
            *P_VALUES,
            Column("permutations", int, "Shuffles behind `p_after`"),
            Column("start", ("observed", "rearranged"), "The map that the search had to start from"),
            REASON,
        ],
    ),
    Table(
        "worst_case_witnesses",
        "The places that worst_case.csv counts.",
        [VARIABLE, TEST, GOAL, *CHANGE],
        keys=["variable", "test", "goal", "id"],
        bulky=True,
    ),
    Table(
        "hairs",
        "The points of the hair-plot: a test as one place's value moves.",
        [
            VARIABLE,
            TEST,
            Column("curve", ("place", "lowest", "highest"), "One place's, or the extreme p-value of any"),
            ID,
            *columns("shift shift_sd", float, "The move, in the variable's unit and in standard deviations"),
            Column("value", float, "The moved value"),
            *columns("z_score p_value", float, "The test after the move"),
            Column("decisive", bool, "Whether this place's curve crosses alpha"),
        ],
    ),
)

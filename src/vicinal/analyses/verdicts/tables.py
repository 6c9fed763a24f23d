"""[Whether neighbours resemble each other](methods/autocorrelation.md), and
[whether the tests agree](methods/fragility.md).
"""

from typing import get_args

from vicinal.data.codes import Strength, Test, Verdict
from vicinal.data.tables import ID, REASON, REGION, VARIABLE, Column, Table, Watch, columns

SETTINGS = ("weights", "autocorrelation", "seed")
TEST = Column("test", get_args(Test), "The test")
PLACES = Column("n", int, "Places tested")

VERDICT = [
    VARIABLE,
    Column("verdict", Verdict, "Whether neighbours resemble each other"),
    Column("strength", Strength, "How far `rank_moran` lies from `expected`"),
    PLACES,
]
Q_VALUE = [
    Column("q_value", float, "The verdict's p-value, corrected over variables"),
    Column("q_is_bound", bool, "Whether `q_value` is only an upper bound"),
]
CHANCE = [
    Column("expected", float, "Rank Moran under chance"),
    Column("borderline", bool, "Whether more shuffles could change the verdict"),
]

TABLES = (
    Table(
        "verdicts",
        "Each variable's verdict, which is that of rank Moran, and how firmly it holds.",
        [
            *VERDICT,
            *columns("rank_moran moran robust_slope", float, "The statistics"),
            *Q_VALUE,
            *columns("classic_verdict robust_verdict", Verdict, "By classic Moran, and by the robust slope"),
            Column("tests_agree", bool, "Whether neither contradicts `verdict`"),
            Column(
                "disagreement", ("extreme_places", "strength", "borderline", "diffuse"), "Why tests differ"
            ),
            Column("culprits", int, "The variable's rows in culprits.csv"),
            Column("holds_under_rules", bool, "Whether other neighbour rules give the same verdict"),
            Column("failing_rules", str, "The rules that do not"),
            Column("rules_tried", int, "The number of other rules"),
            Column("changes_to_flip", int, "At most this many changed or removed places overturn it"),
            Column("no_flip_within", int, "If nothing overturned it, the most places tried"),
            Column("fragile", bool, "Whether very few places overturn it"),
            REASON,
            *CHANCE,
        ],
        keys=["variable"],
        watch=[
            Watch("verdict", "verdict", "A variable's verdict", settings=SETTINGS),
            Watch(
                "strength",
                "strength",
                "The strength of a pattern whose verdict stays",
                where={"verdict": [Verdict.CLUSTERED, Verdict.DISPERSED]},
                same=["verdict"],
                settings=SETTINGS,
            ),
        ],
    ),
    Table(
        "regional_verdicts",
        "Each region's own verdicts, from its places and the links among them.",
        [REGION, *VERDICT, Column("rank_moran", float, "The statistic"), *Q_VALUE, REASON, *CHANCE],
        keys=["region", "variable"],
    ),
    Table(
        "autocorrelation",
        "Every global test.",
        [
            VARIABLE,
            TEST,
            PLACES,
            *columns("statistic expected", float, "The statistic, and its mean under chance"),
            *columns("p_normal p_randomisation p_permutation", float, "Under the study's `alternative`"),
            Column("q_value", float, "`p_permutation`, corrected over variables"),
            REASON,
            *columns("p_greater p_less", float, "Both tails of the shuffles"),
            Column("permutations", int, "Shuffles used"),
            Column("z_score", float, "The statistic, standardised"),
            Column("intercept", float, "That of the scatterplot's line"),
            Column("trimmed_share", float, "The share of places that a robust slope leaves out"),
            *columns("minimum maximum", float, "The attainable range of I"),
            Column("bands", int, "The number of bands of places of like size"),
            Column("borderline", bool, "Whether more shuffles could move `q_value` across alpha"),
        ],
        keys=["variable", "test"],
    ),
    Table(
        "culprits",
        "The places that make tests disagree.",
        [
            VARIABLE,
            ID,
            *columns("value neighbours_value", float, "The place's value, and its neighbours'"),
            Column("cause", ("extreme", "tipping"), "Whether it is far out, or tips a close call"),
            Column("step", int, "The order of removal, from 1"),
            TEST,
            *columns("statistic_without p_without", float, "The test without the places up to this step"),
        ],
        keys=["variable", "id"],
    ),
    Table(
        "sensitivity",
        "Findings under other settings.",
        [
            Column("subject", ("verdict", "cluster", "rank_cluster", "outlier"), "The kind of finding"),
            VARIABLE,
            ID,
            Column("setting", str, "The other neighbour rule, or number of nearest places"),
            Column("result", str, "The verdict, cluster or status under that setting"),
            Column("holds", bool, "Whether the finding stays"),
            *columns("statistic z_score p_value", float, "The analytic test under that setting"),
        ],
        bulky=True,
    ),
)

"""What was read, and who neighbours whom. See [inputs.md](inputs.md) and [weights](methods/weights.md)."""

from vicinal.data.codes import Decision, Flag, Match, Reason
from vicinal.data.tables import DETAIL, ID, NAME, VARIABLE, Column, Table, columns

SOURCE = Column("table", str, "The input file")

UNITS = Table(
    "units",
    "The places and their figures.",
    [ID, NAME, Column("region", str, "Its region"), Column("population", float, "Its population")],
    keys=["id"],
    per_variable="Its value, untransformed",
)
SERIES = Table(
    "series",
    "The figures of every period. Only a study with dates has it.",
    [ID, Column("period", str, "As 2020, 2015-2019, 2020-Q1, 2020-03 or 2020-03-31"), UNITS["population"]],
    keys=["id", "period"],
    per_variable="Its value, untransformed",
)
MARGINS = Table(
    "margins",
    "The margins of error of the variables that have any. It is empty if none has.",
    [ID, Column("period", str, "Empty for a study without dates"), UNITS["population"]],
    keys=["id", "period"],
    per_variable="Its margin at the study's `confidence`, in its own unit. Empty if unknown",
)
VARIABLES = Table(
    "variables",
    "What each variable is, and how the steps treated it.",
    [
        VARIABLE,
        *columns("label unit", str, "As the report shows it"),
        Column("n", int, "Places with a value"),
        Column("transform", str, "The one that outliers and covariance used"),
        Column("adjustment", ("empirical_bayes_share", "empirical_bayes_events"), "The one that tests used"),
        Column("reason", Reason, "Why outliers and covariance left it out"),
        DETAIL,
        Column("model", ("share", "events"), "That of a count"),
        Column("scale", float, "The variable is `column` / `per` × `scale`"),
        Column("size_only", bool, "Whether it only measures a place's size"),
        *columns("column per", str, "The columns or formulas that it is formed from"),
        Column("no_base", int, "Places without a value for want of a base, or whose formula is undefined"),
        Column("not_combined", int, "Places without a value for want of a way to merge"),
        Column("position", int, "In the study, from 1"),
    ],
    keys=["variable"],
)
JOIN = Table(
    "join",
    "How each table's codes met the places.",
    [
        SOURCE,
        Column("id", str, "The place's code, or the table's where it has no place"),
        Column("status", Match, "The outcome"),
        NAME,
        Column("code", str, "As the table spells it"),
        Column("detail", Reason, "What the crosswalk did"),
    ],
    bulky=True,
)
SHAPES = Table(
    "shapes",
    "Shapes that were repaired, united or left out.",
    [ID, NAME, Column("issue", Reason, "What was wrong or done")],
)
LEFT_OUT = Table(
    "left_out",
    "Columns that are no variables.",
    [Column("column", str, "Its header"), SOURCE, Column("reason", Reason, "Why it is none")],
)
SET_ASIDE = Table(
    "set_aside",
    "Values that were left missing.",
    [
        VARIABLE,
        ID,
        NAME,
        Column("reason", (Reason.ABSENT_ROW, Reason.ABOVE_BASE), "Why"),
        *columns("count base", float, "A count that exceeds its base, and that base"),
    ],
)
BROKEN_RULES = Table(
    "broken_rules",
    "Where a rule or a variable's `range` does not hold, or a share's count exceeds its base.",
    [
        ID,
        Column("period", str, "Empty for a study without dates"),
        Column("rule", str, "As the study writes it. A range or a share is written as a rule"),
        *columns("left right", float, "Its two sides"),
        Column("variable", str, "The one most concerned, `population`, or empty"),
    ],
)
DECISIONS = Table(
    "decisions",
    "The decisions of `reviewed` that hold. All other tables follow them. See [checking.md](checking.md).",
    [
        ID,
        Column("period", str, "Empty for a study without dates"),
        Column("variable", str, "A variable, `population` or a source column"),
        Column("value", float, "The value that was reviewed"),
        Column("decision", Decision, "What was made of it"),
        Column("new_value", float, "That of a correction"),
        Column("note", str, "The reviewer's"),
    ],
    keys=["id", "period", "variable"],
)
OTHER_NAMES = Table("other_names", "The places' further names, from `boundaries.other_names`.", [ID, NAME])
FLAGS = Table(
    "flags",
    "What publishers say of single values, missing ones included.",
    [
        ID,
        Column("period", str, "Empty for a study without dates"),
        VARIABLE,
        Column("flag", str, f"{', '.join(Flag)}, or the publisher's own mark if its meaning is not known"),
    ],
    keys=["id", "period", "variable", "flag"],
)
SMALL_COUNTS = Table(
    "small_counts",
    "The published values that rest on a count from 1 to 4.",
    [ID, Column("period", str, "Empty for a study without dates"), VARIABLE],
    keys=["id", "period", "variable"],
)
NEIGHBOURS = Table(
    "neighbours",
    "The links between places.",
    [ID, Column("neighbour", str, "The neighbour's code"), Column("weight", float, "In the study's style")],
    keys=["id", "neighbour"],
    bulky=True,
)
NEIGHBOURHOODS = Table(
    "neighbourhoods",
    "How each place is linked.",
    [
        ID,
        Column("neighbours", int, "Their number; 0 for an island"),
        Column("component", int, "The connected part of the map that it lies in"),
    ],
    keys=["id"],
)
CHANGES = Table(
    "changes",
    "A release against the one before. It is empty in the first.",
    [
        Column("kind", str, "What changed"),
        VARIABLE,
        ID,
        Column("name", str, "That of the place, file, study key or package"),
        *columns("old new", str, "The state before and after"),
        Column(
            "cause",
            str,
            "data, boundaries, settings or software. If several changed at once, those that can reach this "
            "kind of finding, joined by `+`: the analysis is not rerun to tell them apart",
        ),
        Column("period", str, "That of the value or finding. Empty for a study without dates"),
    ],
)

INPUTS = (
    UNITS,
    SERIES,
    OTHER_NAMES,
    MARGINS,
    VARIABLES,
    JOIN,
    SHAPES,
    LEFT_OUT,
    SET_ASIDE,
    BROKEN_RULES,
    DECISIONS,
    FLAGS,
    SMALL_COUNTS,
    NEIGHBOURS,
    NEIGHBOURHOODS,
)
TABLES = (*INPUTS, CHANGES)

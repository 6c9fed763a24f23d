"""What changed since the previous release."""

import numpy as np
import pandas as pd

from vicinal.report.areas import Area
from vicinal.report.document import Block, Heading, Paragraph, Points
from vicinal.report.results import Results, Row, rows_of
from vicinal.report.wording import NAMES_IN_A_SENTENCE, Wording, user_text

KINDS = (
    "verdict",
    "strength",
    "cluster",
    "outlier_added",
    "outlier_removed",
    "value",
    "value_withdrawn",
    "place_added",
    "place_removed",
    "variable_added",
    "variable_removed",
)
ORIGINS = ("input", "setting", "software")
PATTERN_KINDS = ("verdict", "strength", "cluster")
REVISIONS_NAMED = 3


def what_changed(results: Results, say: Wording, area: Area) -> list[Block]:
    """Nothing for a first release. A region lists only changes in its own places, and in the patterns."""
    if results.provenance["previous"] is None:
        return []
    table = results.tables["changes"]
    if area.region:
        table = table[(table["id"] == "") | np.isin(results.changed_units, area.units)]
    sizes = [name for name, indicator in results.indicators.items() if indicator.about.size_only]
    table = table[~(table["kind"].isin(PATTERN_KINDS) & table["variable"].isin(sizes))]
    groups = dict(list(table.groupby("kind")))
    points = [_point(results, say, kind, groups[kind]) for kind in KINDS if kind in groups]
    origins = [
        say(f"change.{kind}", names=say.listing(map(user_text, groups[kind]["name"])))
        for kind in ORIGINS
        if kind in groups
    ]
    source = say("change.source", previous=results.provenance["previous"])
    return [
        Heading(say("change.title")),
        Points(points) if points else Paragraph(say("change.nothing")),
        Paragraph(" ".join([*origins, source]), note=True),
    ]


def _point(results: Results, say: Wording, kind: str, table: pd.DataFrame) -> Paragraph:
    """changes.csv has the largest revisions first."""
    if kind == "cluster":
        table = _by_indicator(table)
    limit = REVISIONS_NAMED if kind.startswith("value") or kind in PATTERN_KINDS else NAMES_IN_A_SENTENCE
    items = [_item(results, say, row) for row in rows_of(table.head(limit))]
    if len(table) > limit:
        items.append(say("format.more", count=len(table) - limit))
    text = say.listing(items, limit + 1) + "."
    causes = [say(f"cause.{cause}") for cause in table["cause"].iloc[0].split("+") if cause]
    if causes:
        text += " " + say("change.cause", causes=say.listing(causes))
    lead = "value_largest" if kind == "value" and len(table) > limit else kind
    return Paragraph(text, say(f"change.{lead}", count=len(table)))


def _by_indicator(table: pd.DataFrame) -> pd.DataFrame:
    """Changes of cluster, the most changed indicator first. A place that changes sides leaves and joins."""
    moves = table.assign(joined=table["new"] != "none", left=table["old"] != "none", places=1)
    sums = moves.groupby(["kind", "variable", "cause"], as_index=False)[["joined", "left", "places"]].sum()
    return sums.sort_values("places", ascending=False, kind="stable")


def _item(results: Results, say: Wording, row: Row) -> str:
    indicator = results.indicators.get(row.variable)
    label = say.quoted(indicator.in_sentences if indicator else user_text(row.variable))
    if row.kind == "cluster":
        moves = {"joined": row.joined, "left": row.left}
        parts = [say(f"change.{move}", count=count) for move, count in moves.items() if count]
        return say("change.cluster_item", indicator=label, moves=say.listing(parts))
    if row.kind == "strength":
        pattern = results.verdicts[row.variable].verdict
        old, new = (say(f"verdict.{pattern}_{strength}").lower() for strength in (row.old, row.new))
        return say("change.verdict_item", indicator=label, old=old, new=new)
    place = user_text(row.name or row.id)
    if row.kind == "value_withdrawn":
        return say("change.withdrawn_item", indicator=label, place=place)
    if row.kind == "verdict":
        return say(
            "change.verdict_item",
            indicator=label,
            old=say(f"outcome.{row.old}"),
            new=say(f"outcome.{row.new}"),
        )
    if row.kind == "value" and not row.old and float(row.new) == 0:
        return say("change.zero_item", indicator=label, place=place)
    if row.kind == "value":
        old, new = _told_apart(say, float(row.old or "nan"), float(row.new))
        return say("change.value_item", indicator=label, place=place, old=old, new=new)
    return label if row.kind.startswith("variable") else place


def _told_apart(say: Wording, old: float, new: float) -> tuple[str, str]:
    """With as many decimals as it takes for a revision to show."""
    for places in (None, *range(1, 13)):
        texts = say.number(old, places), say.number(new, places)
        if texts[0] != texts[1]:
            break
    return texts

"""What changed since the previous release."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from vicinal.report.areas import Area
from vicinal.report.chapter import Change, Context, at, ordered
from vicinal.report.document import Block, Heading, Paragraph, Points
from vicinal.report.results import Results, Row, rows_of
from vicinal.report.wording import MOST_LISTED, Wording, user_text

ORIGINS = ("input", "setting", "software")
# How many are named of changes that take more than a name to tell.
FEW = 3


def what_changed(context: Context, area: Area) -> list[Block]:
    """Nothing for a first release. A region lists the changes in its own places, and those about none."""
    results, say = context.results, context.say
    if results.provenance["previous"] is None:
        return []
    table = results.tables["changes"]
    if area.region:
        table = table[(table["id"] == "") | np.isin(results.changed_units, area.units)]
    groups = {str(kind): rows for kind, rows in table.groupby("kind")}
    points = []
    for change in ordered(at(40, *_of_data(context)), *(chapter.changes() for chapter in context.chapters)):
        if change.kind in groups and len(rows := change.select(every := groups.pop(change.kind))):
            point = _point(say, change, rows)
            if area.region and every["id"].eq("").all():
                point = replace(point, text=f"{point.text} {say('finding.national')}")
            points.append(point)
    origins = [
        say(f"change.{kind}", names=say.listing(map(_origin, groups.pop(kind)["name"])))
        for kind in ORIGINS
        if kind in groups
    ]
    if groups:
        kinds = say.listing(f"{say.quoted(kind)} ({say.number(len(rows))})" for kind, rows in groups.items())
        points.append(Paragraph(f"{kinds}.", say("change.unworded")))
    source = say("change.source", date=say.date(_day_of(results.provenance["previous"])))
    return [
        Heading(say("change.title")),
        Points(points) if points else Paragraph(say("change.nothing")),
        Paragraph(" ".join([*origins, source]), note=True),
    ]


def _origin(name: str) -> str:
    return "Vicinal" if name == "vicinal code" else user_text(name)


def _day_of(release: str) -> str:
    """An id opens with the time of publication, as in 20270102T090032Z."""
    return f"{release[:4]}-{release[4:6]}-{release[6:8]}"


def place_named(row: Row) -> str:
    return user_text(row.name or row.id)


def indicator_named(context: Context, row: Row) -> str:
    indicator = context.results.indicators.get(row.variable)
    return context.say.quoted(indicator.label if indicator else user_text(row.variable))


def without_sizes(results: Results, changes: pd.DataFrame) -> pd.DataFrame:
    """Page one says nothing of the patterns of indicators that only measure size."""
    return changes[
        ~changes["variable"].isin([name for name, it in results.indicators.items() if it.size_only])
    ]


def _of_data(context: Context) -> list[Change]:
    """changes.csv has the largest revisions first."""
    return [
        *(Change(kind, lambda row: str(row.period)) for kind in ("period_added", "period_removed")),
        Change("current_period", lambda row: context.say("change.period_item", old=row.old, new=row.new)),
        *(Change(kind, partial(_revision, context), FEW) for kind in ("value", "value_withdrawn")),
        *(Change(kind, place_named) for kind in ("place_added", "place_removed")),
        *(Change(kind, partial(indicator_named, context)) for kind in ("variable_added", "variable_removed")),
    ]


def _point(say: Wording, change: Change, table: pd.DataFrame) -> Paragraph:
    items = map(change.item, rows_of(table.head(MOST_LISTED)))
    text = say.listing(items, change.named, "changes", len(table)) + "."
    causes = [say(f"cause.{cause}") for cause in table["cause"].iloc[0].split("+") if cause]
    if causes:
        text += " " + say("change.cause", causes=say.listing(causes))
    lead = "value_largest" if change.kind == "value" and len(table) > change.named + 1 else change.kind
    return Paragraph(text, say(f"change.{lead}", count=len(table)))


def _revision(context: Context, row: Row) -> str:
    say, cell = context.say, {"indicator": indicator_named(context, row), "place": place_named(row)}
    if row.period:
        cell["place"] += f", {row.period}"
    if row.kind == "value_withdrawn":
        return say("change.withdrawn_item", **cell)
    if not row.old and float(row.new) == 0:
        return say("change.zero_item", **cell)
    old, new = _told_apart(say, float(row.old or "nan"), float(row.new))
    if indicator := context.results.indicators.get(row.variable):
        # A long unit is written once.
        old, new = say.with_unit(old, indicator.measure.in_cells), say.with_unit(new, indicator.measure)
    return say("change.value_item", **cell, old=old, new=new)


def _told_apart(say: Wording, old: float, new: float) -> tuple[str, str]:
    """With as many decimals as it takes for a revision to show."""
    for places in (None, *range(1, 13)):
        texts = say.number(old, places), say.number(new, places)
        if texts[0] != texts[1]:
            break
    return texts

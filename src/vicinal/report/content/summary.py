"""Page one: is anything wrong, where are values high and low, what changed, and which places stand out."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from vicinal.data.codes import Reason
from vicinal.report import areas
from vicinal.report.areas import Area
from vicinal.report.chapter import FILLER, Context, Parts, Question, at, composed, ordered, ranked
from vicinal.report.content.cells import NAMED_VALUES, labels, sentences
from vicinal.report.content.changes import what_changed
from vicinal.report.content.levels import levels
from vicinal.report.content.regional import lacking, no_data
from vicinal.report.document import Beside, Block, Figure, Heading, Paragraph, Section
from vicinal.report.results import Results, Row, rows_of
from vicinal.report.wording import Wording, user_text

MOST_CHANGES = 5
CHECKS, COVERAGE = 30, 20
LEFT_OUT_SHAPES = (Reason.EMPTY, Reason.NO_CODE, Reason.NOT_AN_AREA)


def summary(context: Context, area: Area) -> Section:
    say, chapters, timeline = context.say, context.covering(area), context.timeline
    checks = composed(*(chapter.checks(area) for chapter in chapters))
    lines = ordered(_coverage(context, area), *(chapter.coverage(area) for chapter in chapters))
    revisions: list[Block] = list(what_changed(context, area))
    if revisions and timeline.has_past:
        # Beside the change over time, a plain "What changed" would be taken for it.
        revisions[0] = Heading(say("time.revisions"))
    title = (
        say("summary.levels_in", period=timeline.periods[-1]) if timeline.has_past else say("summary.levels")
    )
    maps = list(levels(context, area))
    blocks = [
        *ordered(*(chapter.alerts(area) for chapter in chapters)),
        *no_data(context, lacking(context, area)),
        *([Heading(title), *maps] if maps else []),
        *_answer(context, area, Question.CHANGE),
        *revisions,
        *_answer(context, area, Question.PLACES),
        *_answer(context, area, Question.OTHER),
        *composed(
            *(chapter.summary(area) for chapter in chapters),
            at(CHECKS, Heading(say("summary.errors")), *checks) if checks else [],
            [(COVERAGE, Paragraph(sentences(*lines), say("summary.coverage") + ".", note=True))],
        ),
    ]
    return Section("summary", say("section.summary"), blocks)


def set_aside(results: Results, area: Area, reason: Reason) -> list[Row]:
    table = results.tables["set_aside"]
    return rows_of(table[(table["reason"] == reason) & np.isin(results.units_of(table["id"]), area.units)])


def broken_rules(results: Results, area: Area) -> pd.DataFrame:
    table = results.tables["broken_rules"]
    return table[np.isin(results.units_of(table["id"]), area.units)]


def _answer(context: Context, area: Area, question: Question) -> list[Block]:
    """The findings on one question under its heading, beside their figures; or nothing."""
    chapters = [it for it in context.covering(area) if it.question == question]
    found = ranked(*(chapter.findings(area) for chapter in chapters))
    told = [it for place, (priority, it) in enumerate(found) if priority > FILLER or not place]
    text: list[Block] = [_closed(it) for it in told[: MOST_CHANGES if question == Question.CHANGE else None]]
    shown: list[Block] = ordered(*(chapter.overview(area) for chapter in chapters))
    figures: list[Block] = [it for it in shown if isinstance(it, Figure)]
    text += [it for it in shown if not isinstance(it, Figure)]
    blocks: list[Block] = [Beside([text, figures], shares=(2, 1))] if figures else text
    return [Heading(context.say(f"summary.{question}")), *blocks] if blocks else []


def _closed(finding: Paragraph) -> Paragraph:
    """Its lead runs into its text, so it ends as a sentence."""
    is_open = finding.lead and not finding.lead.endswith((".", ":", "?", "!"))
    return replace(finding, lead=finding.lead + ".") if is_open else finding


def _coverage(context: Context, area: Area) -> Parts[str]:
    results, say = context.results, context.say
    periods = results.periods
    if context.timeline.has_past:
        yield 100, say("time.coverage", count=len(periods), first=periods[0], last=periods[-1])
    elif date := results.data_date:
        yield 100, say("coverage.date", date=say.date(date))
    else:
        yield 100, say("coverage.no_date")
    yield from _periods(results, say)
    if area.region:
        yield 100, say("coverage.region", total=len(results.ids))
    if confidential := results.study.get("confidential"):
        yield (
            95,
            sentences(
                say("coverage.confidential", least=confidential["min_count"]), say("coverage.shown_only")
            ),
        )
    if results.margins:
        level = say("format.percent", value=100 * results.study["confidence"])
        yield 90, say("coverage.margins", level=level)
    yield from at(70, *_gaps(context, area))
    if sizes := len(results.indicators) - len(context.headline):
        yield 40, say("coverage.sizes", count=sizes)
    if not area.region:
        yield from at(40, *_unmatched(results, say))
    if results.region_count > areas.MOST_REGIONS:
        yield 40, say("coverage.many_regions", count=results.region_count, most=areas.MOST_REGIONS)


def _periods(results: Results, say: Wording) -> Parts[str]:
    for source in results.provenance["inputs"] if results.period else ():
        for rank, key in ((95, "later_periods"), (60, "absent_periods"), (50, "thin_periods")):
            if periods := source["detected"].get(key):
                file, shown = (
                    user_text(source["detected"]["table"]),
                    say.listing(map(say.date, periods), NAMED_VALUES),
                )
                yield rank, say(f"coverage.{key}", file=file, periods=shown)


def _gaps(context: Context, area: Area) -> Iterator[str]:
    results, say = context.results, context.say
    absent = lacking(context, area)
    known = [it for it in context.headline if it not in absent]
    gaps = np.array([np.isnan(results.values[it.position, area.units]).sum() for it in known])
    if gaps.any():
        worst = labels(say, [known[gaps.argmax()]])
        yield say("coverage.gaps", count=np.count_nonzero(gaps), indicator=worst, places=gaps.max())
    if cut := sorted({row.id for row in set_aside(results, area, Reason.ABSENT_ROW)}):
        yield say(
            "coverage.absent_rows",
            count=len(cut),
            places=say.listing(map(results.name_of, cut), table="join"),
        )
    islands = np.flatnonzero(area.inside & (np.bincount(area.links[0], minlength=len(area.drawn)) == 0))
    if len(islands):
        yield say(
            "coverage.islands",
            count=len(islands),
            places=say.listing(results.names[area.drawn[islands]], table="neighbourhoods"),
        )


def _unmatched(results: Results, say: Wording) -> Iterator[str]:
    join = results.tables["join"]
    codes = join.loc[join["status"] == "no_polygon", "id"].nunique()
    if codes:
        is_part = results.study["boundaries"]["where"]
        yield say("coverage.beyond_part" if is_part else "coverage.no_polygon", count=codes)
    shapes = int(results.tables["shapes"]["issue"].isin(LEFT_OUT_SHAPES).sum())
    if shapes:
        yield say("coverage.no_shape", count=shapes)

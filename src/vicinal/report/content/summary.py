"""Page one: the findings, what changed, the chapters' blocks, the values to check and the coverage."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from vicinal.data.codes import Reason
from vicinal.report import areas
from vicinal.report.areas import Area
from vicinal.report.chapter import FILLER, Context, Parts, at, composed, ordered, ranked
from vicinal.report.content.cells import NAMED_VALUES, labels, sentences
from vicinal.report.content.changes import what_changed
from vicinal.report.document import Beside, Block, Heading, Paragraph, Points, Section
from vicinal.report.results import Results, Row, rows_of
from vicinal.report.wording import Wording, user_text

MOST_FINDINGS, ENOUGH_FINDINGS = 5, 3
CHECKS, COVERAGE = 30, 20
LEFT_OUT_SHAPES = (Reason.EMPTY, Reason.NO_CODE, Reason.NOT_AN_AREA)


def summary(context: Context, area: Area) -> Section:
    say, chapters = context.say, context.covering(area)
    opening: list[Block] = [Heading(say("summary.findings")), Points(_findings(context, area), numbered=True)]
    if context.timeline.has_past:
        opening.append(Paragraph(say("time.current", period=context.timeline.periods[-1]), note=True))
    overview: list[Block] = ordered(*(chapter.overview(area) for chapter in chapters))
    checks = composed(*(chapter.checks(area) for chapter in chapters))
    lines = ordered(_coverage(context, area), *(chapter.coverage(area) for chapter in chapters))
    revisions: list[Block] = list(what_changed(context, area))
    if revisions and context.timeline.has_past:
        # Beside the change over time, a plain "What changed" would be taken for it.
        revisions[0] = Heading(say("time.revisions"))
    blocks = composed(
        *(chapter.summary(area) for chapter in chapters),
        at(CHECKS, Heading(say("summary.errors")), *checks) if checks else [],
        at(COVERAGE, Heading(say("summary.coverage")), Points([Paragraph(text) for text in lines])),
    )
    top = Beside([opening, overview])
    alerts = ordered(*(chapter.alerts(area) for chapter in chapters))
    return Section("summary", say("section.summary"), [*alerts, top, *revisions, *blocks])


def set_aside(results: Results, area: Area, reason: Reason) -> list[Row]:
    table = results.tables["set_aside"]
    return rows_of(table[(table["reason"] == reason) & np.isin(results.units_of(table["id"]), area.units)])


def broken_rules(results: Results, area: Area) -> pd.DataFrame:
    table = results.tables["broken_rules"]
    return table[np.isin(results.units_of(table["id"]), area.units)]


def _findings(context: Context, area: Area) -> list[Paragraph]:
    most = MOST_FINDINGS + context.timeline.has_past
    found = ranked(*(chapter.findings(area) for chapter in context.covering(area)))[:most]
    return [it for place, (priority, it) in enumerate(found) if priority > FILLER or place < ENOUGH_FINDINGS]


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
        yield 100, say("coverage.region", count=len(area.drawn) - len(area.units), total=len(results.ids))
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
    gaps = np.isnan(results.values[:, area.units][[it.position for it in context.headline]]).sum(axis=1)
    if gaps.any():
        worst = labels(say, [context.headline[gaps.argmax()]])
        yield say("coverage.gaps", count=np.count_nonzero(gaps), indicator=worst, places=gaps.max())
    if cut := sorted({row.id for row in set_aside(results, area, Reason.ABSENT_ROW)}):
        yield say("coverage.absent_rows", count=len(cut), places=say.listing(map(results.name_of, cut)))
    islands = np.setdiff1d(np.flatnonzero(area.inside), area.links[0])
    if len(islands):
        yield say(
            "coverage.islands", count=len(islands), places=say.listing(results.names[area.drawn[islands]])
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

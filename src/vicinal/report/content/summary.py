"""Page one: findings, the map, the most unusual places, the verdicts, likely errors and coverage."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from vicinal.frames import Integers
from vicinal.report import areas, colours
from vicinal.report.areas import Area
from vicinal.report.chapter import Context
from vicinal.report.content.audit import count_of_base
from vicinal.report.content.cells import columns, indicator_cell, labels, sentences, value_cell
from vicinal.report.content.changes import what_changed
from vicinal.report.content.findings import findings
from vicinal.report.content.places import Places
from vicinal.report.content.verdicts import verdict_table
from vicinal.report.document import Beside, Block, Figure, Heading, Paragraph, Points, Section, Table
from vicinal.report.layers import Layers
from vicinal.report.maps.classes import Classes
from vicinal.report.results import NOT_TESTED, ORDINARY, OUTLIER, Results, Row, rows_of
from vicinal.report.wording import Wording, user_text

TOP_PLACES = 10
MOST_ERRORS = 10
NAMED_VALUES = 3
# A longer table of verdicts goes last, so that it does not bury the rest.
MANY_INDICATORS = 20
LEFT_OUT_SHAPES = ("empty", "no_code", "not_an_area")


def summary(layers: Layers, places: Places, area: Area, context: Context) -> Section:
    results, say = layers.results, layers.say
    top = places.ranked(area.units)[:TOP_PLACES]
    opening: list[Block] = [
        Heading(say("summary.findings")),
        Points(findings(places, area, context), numbered=True),
    ]
    blocks: list[Block] = [
        Beside([opening, [_overview(layers, area, top)]]),
        *what_changed(results, say, area),
    ]
    if len(top):
        note = say("summary.top_note")
        if (results.statuses[top] == ORDINARY).any():
            note = sentences(note, say("summary.top_ordinary"))
        blocks += [Heading(say("summary.top", count=len(top))), places.table(top, "", note, not area.region)]
    verdicts: list[Block] = (
        [Heading(say("summary.verdicts")), verdict_table(results, say, area)] if results.headline else []
    )
    checks: list[Block] = [
        Heading(say("summary.errors")),
        *_errors(places, area, tested=len(top) > 0),
        Heading(say("summary.coverage")),
        Points([Paragraph(text) for text in _coverage(places, area)]),
    ]
    blocks += checks + verdicts if len(results.headline) > MANY_INDICATORS else verdicts + checks
    return Section("summary", say("section.summary"), blocks)


def _overview(layers: Layers, area: Area, top: Integers) -> Figure:
    say = layers.say
    title = say("figure.overview")
    pins = np.searchsorted(area.drawn, top).tolist()
    statuses = area.classes(layers.status_classes)
    codes = statuses.codes.copy()
    codes[[pin for pin in pins if codes[pin] == ORDINARY]] = len(statuses.colours)
    classes = Classes(
        codes,
        [*statuses.colours, colours.LISTED],
        [*statuses.labels, say("legend.listed")],
        statuses.no_result,
    )
    picture = area.map.picture(classes, title, say("ui.outside"), pins, marked=OUTLIER)
    note = sentences(
        say("figure.overview_note") if pins else "", say("figure.insets") if area.inset_names else ""
    )
    return Figure("unusual-places", picture, title, note)


def _errors(places: Places, area: Area, tested: bool) -> list[Block]:
    say, suspect, pairs = places.say, places.likely_errors(area.units), places.exchanges(area.units)
    blocks: list[Block] = [_error_table(places, area, suspect)] if len(suspect) else []
    if pairs:
        blocks.append(Paragraph(say("finding.exchange_text", pairs=say.listing(pairs, MOST_ERRORS))))
    if strays := _set_aside(places.results, area, "above_base"):
        named = (
            say(
                "summary.above_base_value",
                place=places.results.name_of(row.id),
                indicator=labels(say, [places.results.indicators[row.variable]]),
                figures=count_of_base(say, row),
            )
            for row in strays
        )
        text = say("summary.above_base", count=len(strays), values=say.listing(named, NAMED_VALUES))
        blocks.insert(0, Paragraph(text))
    blocks = blocks or [Paragraph(say("summary.no_errors" if tested else "summary.errors_untested"))]
    misleading = list(_misleading(places, area))
    if misleading:
        text = say("summary.misleading", count=len(misleading), values=say.listing(misleading, NAMED_VALUES))
        blocks.insert(0, Paragraph(text))
    return blocks


def _set_aside(results: Results, area: Area, reason: str) -> list[Row]:
    table = results.tables["set_aside"]
    return rows_of(table[(table["reason"] == reason) & np.isin(results.units_of(table["id"]), area.units)])


def _misleading(places: Places, area: Area) -> Iterator[str]:
    """The values that, each on its own, give the classic test another verdict."""
    results, say = places.results, places.say
    for indicator in results.headline:
        rows = results.rows("culprits", indicator)
        if results.verdicts[indicator.name].disagreement != "extreme_places" or len(rows) != 1:
            continue
        [row] = rows
        if results.ids.get_loc(row.id) in area.units:
            yield say(
                "summary.misleading_value",
                place=results.name_of(row.id),
                indicator=labels(say, [indicator]),
                value=say.quantity(row.value, indicator.measure),
                around=say.quantity(row.neighbours_value, indicator.measure),
            )


def _error_table(places: Places, area: Area, suspect: Integers) -> Table:
    say = places.say
    rows = []
    for unit in suspect[:MOST_ERRORS].tolist():
        driver = places.driver(unit)
        numbers = [
            places.column(name)[unit] for name in ("driver_value", "driver_expected", "suggested_value")
        ]
        cells = [value_cell(say, number, driver.measure) for number in numbers]
        rows.append([places.place_cell(unit, not area.region), indicator_cell(driver), *cells])
    note = say("summary.errors_note")
    if len(suspect) > len(rows):
        note += " " + say("table.more", shown=len(rows), total=len(suspect), file="tables/outliers.csv")
    return Table(columns(say, "place", "indicator", "#value", "#expected", "#suggested"), rows, note=note)


def _coverage(places: Places, area: Area) -> Iterator[str]:
    results, say, units = places.results, places.say, area.units
    date = results.study["data_date"]
    yield say("coverage.date", date=user_text(date)) if date else say("coverage.no_date")
    if area.region:
        yield say("coverage.region", count=len(area.drawn) - len(units), total=len(results.ids))
    untested = units[results.statuses[units] == NOT_TESTED]
    yield _tested(results, say, units, untested)
    for reason, count in Counter(places.column("reason")[untested]).most_common():
        names = say.listing(results.names[untested[places.column("reason")[untested] == reason]])
        yield say("coverage.untested", count=count, reason=say.reason(reason), places=names)
    gaps = np.isnan(results.values[:, units][[it.position for it in results.headline]]).sum(axis=1)
    if gaps.any():
        worst = labels(say, [results.headline[gaps.argmax()]])
        yield say("coverage.gaps", count=np.count_nonzero(gaps), indicator=worst, places=gaps.max())
    if cut := sorted({row.id for row in _set_aside(results, area, "absent_row")}):
        yield say("coverage.absent_rows", count=len(cut), places=say.listing(map(results.name_of, cut)))
    islands = np.setdiff1d(np.flatnonzero(area.inside), area.links[0])
    if len(islands):
        yield say(
            "coverage.islands", count=len(islands), places=say.listing(results.names[area.drawn[islands]])
        )
    yield from _left_out(results, say)
    if not area.region:
        yield from _unmatched(results, say)
    if results.region_count > areas.MOST_REGIONS:
        yield say("coverage.many_regions", count=results.region_count, most=areas.MOST_REGIONS)


def _tested(results: Results, say: Wording, units: Integers, untested: Integers) -> str:
    if not len(untested):
        return say("coverage.all", count=len(units))
    text = say("coverage.some", tested=len(units) - len(untested), total=len(units))
    everyone = np.nansum(results.population[units])
    # The share would flatter if the places left out also lack a population.
    if (
        everyone > 0
        and np.isfinite(results.population[untested]).all()
        and not results.study["population_label"]
    ):
        text += " " + say(
            "coverage.population", share=say.percent(1 - results.population[untested].sum() / everyone)
        )
    return text


def _left_out(results: Results, say: Wording) -> Iterator[str]:
    for reason in sorted({it.about.reason for it in results.headline} - {"", "reference_part"}):
        found = [it for it in results.headline if it.about.reason == reason]
        yield say("coverage.left_out", indicators=labels(say, found), reason=say.reason(reason))
    sizes = len(results.indicators) - len(results.headline)
    if sizes:
        yield say("coverage.sizes", count=sizes)


def _unmatched(results: Results, say: Wording) -> Iterator[str]:
    join = results.tables["join"]
    codes = join.loc[join["status"] == "no_polygon", "id"].nunique()
    if codes:
        is_part = results.study["boundaries"]["where"]
        yield say("coverage.beyond_part" if is_part else "coverage.no_polygon", count=codes)
    shapes = int(results.tables["shapes"]["issue"].isin(LEFT_OUT_SHAPES).sum())
    if shapes:
        yield say("coverage.no_shape", count=shapes)

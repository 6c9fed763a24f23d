"""Unusual places on page one: the map, the ten most unusual, likely errors, and who was tested."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from vicinal.analyses.outliers.places import COLOURS, Places
from vicinal.data.codes import Reason, Status
from vicinal.frames import Integers
from vicinal.report.areas import Area
from vicinal.report.content.cells import columns, indicator_cell, labels, own_cell, sentences, value_cell
from vicinal.report.content.summary import broken_rules, set_aside
from vicinal.report.document import Block, Figure, Heading, Paragraph, Table
from vicinal.report.maps.classes import Classes
from vicinal.report.results import Indicator, Results
from vicinal.report.wording import Wording

TOP_PLACES = 10
MOST_ERRORS = 10
# Ordinary places that page one lists nevertheless.
LISTED = "#b3c1cf"


def overview(places: Places, area: Area, statuses: Classes) -> Figure:
    say, top = places.say, places.leading(area.units)[:TOP_PLACES]
    title, pins = say("figure.overview"), np.searchsorted(area.drawn, top)
    codes = area.codes(statuses.codes)
    codes[pins[places.statuses[top] == Status.ORDINARY]] = len(statuses.colours)
    classes = replace(
        statuses,
        codes=codes,
        colours=[*statuses.colours, LISTED],
        labels=[*statuses.labels, say("legend.listed")],
    )
    marked = statuses.colours.index(COLOURS[Status.OUTLIER])
    picture = area.map.picture(classes, title, say("ui.outside"), pins.tolist(), marked)
    note = sentences(
        say("figure.overview_note") if len(pins) else "", say("figure.insets") if area.inset_names else ""
    )
    return Figure("unusual-places", picture, title, note)


def most_unusual(places: Places, area: Area) -> list[Block]:
    say, top = places.say, places.leading(area.units)[:TOP_PLACES]
    if not len(top):
        return []
    padded = (places.statuses[top] == Status.ORDINARY).any()
    note = sentences(say("summary.top_note"), say("summary.top_ordinary") if padded else "")
    if not np.array_equal(top, places.ranked(area.units)[:TOP_PLACES]):
        note = sentences(note, say("coverage.few_cases"))
    return [Heading(say("summary.top", count=len(top))), places.table(top, "", note, not area.region)]


def errors(places: Places, area: Area) -> list[Block]:
    say, suspect, pairs = places.say, places.likely_errors(area.units), places.exchanges(area.units)
    blocks: list[Block] = [_error_table(places, area, suspect)] if len(suspect) else []
    if pairs:
        blocks.append(Paragraph(say("finding.exchange_text", pairs=say.listing(pairs, MOST_ERRORS))))
    if (
        blocks
        or set_aside(places.results, area, Reason.ABOVE_BASE)
        or len(broken_rules(places.results, area))
    ):
        return blocks
    return [
        Paragraph(say("summary.no_errors" if places.tested[area.units].any() else "summary.errors_untested"))
    ]


def _error_table(places: Places, area: Area, suspect: Integers) -> Table:
    say = places.say
    rows = []
    for unit in suspect[:MOST_ERRORS].tolist():
        driver = places.driver(unit)
        numbers = [places.column(name)[unit] for name in ("driver_expected", "suggested_value")]
        cells = [own_cell(places.results, say, driver, unit)]
        cells += [value_cell(say, number, driver.measure) for number in numbers]
        rows.append([places.place_cell(unit, not area.region), indicator_cell(driver), *cells])
    note = say("summary.errors_note")
    if len(suspect) > len(rows):
        note += " " + say("table.more", shown=len(rows), total=len(suspect), file="tables/outliers.csv")
    return Table(columns(say, "place", "indicator", "#value", "#expected", "#suggested"), rows, note=note)


def tested(places: Places, area: Area) -> Iterator[str]:
    results, say, untested = places.results, places.say, area.units[~places.tested[area.units]]
    yield _share_tested(results, say, area.units, untested)
    for reason, count in Counter(places.column("reason")[untested]).most_common():
        names = say.listing(results.names[untested[places.column("reason")[untested] == reason]])
        yield say("coverage.untested", count=count, reason=say.reason(reason), places=names)


def _share_tested(results: Results, say: Wording, units: Integers, untested: Integers) -> str:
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


def left_out(say: Wording, indicators: list[Indicator]) -> Iterator[str]:
    for reason in sorted({it.reason for it in indicators} - {"", Reason.REFERENCE_PART}):
        found = [it for it in indicators if it.reason == reason]
        yield say("coverage.left_out", indicators=labels(say, found), reason=say.reason(reason))

"""Unusual places on page one: the map, the ten most unusual, and who was tested."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from vicinal.analyses.outliers.places import COLOURS, Places
from vicinal.data.codes import Reason, Status
from vicinal.frames import Integers
from vicinal.report.areas import Area
from vicinal.report.content.cells import labels, sentences
from vicinal.report.document import Block, Figure, Heading
from vicinal.report.maps.classes import Classes
from vicinal.report.results import Indicator, Results
from vicinal.report.wording import Wording

TOP_PLACES = 10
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

"""Unusual places on page one: those that stand out, their map, and who was tested."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from vicinal.analyses.outliers.places import COLOURS, Places
from vicinal.data.codes import Reason, Status
from vicinal.frames import Integers
from vicinal.report.areas import Area
from vicinal.report.content.cells import labels, sentences
from vicinal.report.document import Block, Figure
from vicinal.report.maps.classes import Classes
from vicinal.report.results import Indicator, Results
from vicinal.report.wording import Wording

TOP_PLACES = 5


def standing_out(places: Places, area: Area, statuses: Classes) -> Iterator[Block]:
    """Nothing if no place stands out. The table is never filled up with lesser cases."""
    say, outliers = places.say, area.units[places.statuses[area.units] == Status.OUTLIER]
    top = places.leading(outliers)[:TOP_PLACES]
    if not len(top):
        return
    note = sentences(
        say("summary.top_more", count=len(outliers) - len(top)) if len(top) < len(outliers) else "",
        say("summary.top_note"),
        "" if np.array_equal(top, places.ranked(outliers)[:TOP_PLACES]) else say("coverage.few_cases"),
    )
    yield places.table(top, "", note, not area.region)
    marked, plain = (statuses.colours.index(COLOURS[it]) for it in (Status.OUTLIER, Status.ORDINARY))
    codes = area.codes(statuses.codes)
    codes[codes == statuses.colours.index(COLOURS[Status.UNUSUAL])] = plain
    names = [say("legend.others") if n == plain else it for n, it in enumerate(statuses.labels)]
    title, pins = say("figure.overview"), np.searchsorted(area.drawn, top).tolist()
    classes = replace(statuses, codes=codes, labels=names)
    yield Figure(
        "unusual-places", area.small_map.picture(classes, title, say("ui.outside"), pins, marked), title
    )


def tested(places: Places, area: Area) -> Iterator[str]:
    results, say, untested = places.results, places.say, area.units[~places.tested[area.units]]
    yield _share_tested(results, say, area.units, untested)
    for reason, count in Counter(places.column("reason")[untested]).most_common():
        names = say.listing(
            results.names[untested[places.column("reason")[untested] == reason]], table="outliers"
        )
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

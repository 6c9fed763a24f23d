"""The section on unusual places: all of them, and where the detectors agree."""

from collections import Counter
from dataclasses import replace

import numpy as np

from vicinal.report import colours
from vicinal.report.areas import Area
from vicinal.report.content.cells import MOST_ROWS, columns, number_cell
from vicinal.report.content.places import Places
from vicinal.report.document import Beside, Block, Cell, Figure, Paragraph, Section, Table
from vicinal.report.layers import Layers
from vicinal.report.results import DEFAULT_DETECTOR, ORDINARY, OUTLIER, UNUSUAL

MOST_PRINTED_ROWS = 40
NAMED_DOTS = 3


def unusual_places(layers: Layers, places: Places, area: Area, in_print: bool = False) -> Section:
    say = layers.say
    ranked = places.ranked(area.units)
    flagged = ranked[layers.results.statuses[ranked] != ORDINARY]
    blocks: list[Block] = [Paragraph(say("places.introduction"))]
    if len(ranked):
        scopes = Counter(places.column("scope")[ranked])
        counts = {
            "local": scopes["local"],
            "both": scopes["both"],
            "overall": scopes["global"],
            "neither": scopes["neither"],
        }
        blocks.append(Paragraph(say("places.scopes", **counts)))
    figures: list[Block] = [] if layers.distances.is_empty else [_distances(layers, places, area, in_print)]
    tables: list[Block] = [] if area.region else [_agreement(places)]
    blocks += [Beside([figures, tables])] if figures and tables else figures + tables
    if len(flagged):
        shown = flagged[: MOST_PRINTED_ROWS if in_print else MOST_ROWS]
        more = say("table.more", shown=len(shown), total=len(flagged), file="tables/outliers.csv")
        note = more if len(shown) < len(flagged) else ""
        blocks.append(places.table(shown, say("table.flagged"), note, not area.region, detailed=True))
    return Section("places", say("section.places"), blocks)


def _distances(layers: Layers, places: Places, area: Area, in_print: bool) -> Figure:
    results, say, scatter = layers.results, layers.say, layers.distances
    plot = scatter.plot.copy()
    for code, (status, colour) in enumerate(zip(colours.STATUSES, colours.STATUS_DOTS, strict=True)):
        chosen = area.units[results.statuses[area.units] == code] if in_print else []
        plot.dots(scatter.x[chosen], scatter.y[chosen], colour, say(f"status.{status}"), behind=True)
    for unit in places.ranked(area.units)[: NAMED_DOTS if in_print else 0]:
        if results.statuses[unit] == OUTLIER:
            plot.name(scatter.x[unit], scatter.y[unit], results.names[unit])
    title = say("figure.distances")
    figure = Figure("distances", plot.picture(title), title, say("figure.distances_note"))
    return figure if in_print else replace(figure, dots="distances")


def _agreement(places: Places) -> Table:
    results, say = places.results, places.say
    ours = results.statuses == OUTLIER
    rows = []
    for method, table in results.tables["outliers"][["method", "id", "status", "reason"]].groupby(
        "method", sort=False
    ):
        tested = int((table["status"] != "not_tested").sum())
        flagged = results.units_of(table.loc[table["status"] == "outlier", "id"])
        name = Cell(say(f"detector.{method}"), "" if tested else say.reason(table["reason"].mode()[0]))
        shared = [np.count_nonzero(results.statuses[flagged] == status) for status in (OUTLIER, UNUSUAL)]
        counts = [len(flagged), *(shared if method != DEFAULT_DETECTOR else [np.nan] * 2)]
        rows.append(
            [name, *(number_cell(say, count) for count in [tested, *(counts if tested else [np.nan] * 3)])]
        )
    flags, tests = places.votes
    note = ""
    if ours.any() and tests.any():
        backed, unanimous = (flags[ours] > 0).sum(), ((flags == tests) & (tests > 0))[ours].sum()
        note = say("table.agreement_note", total=ours.sum(), backed=backed, unanimous=unanimous)
    return Table(
        columns(say, "detector", "#tested", "#flagged", "#also_outlier", "#also_unusual"),
        rows,
        say("table.agreement"),
        note,
    )

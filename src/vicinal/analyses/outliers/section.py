"""The section on unusual places: all of them, and where the detectors agree."""

from collections import Counter

import numpy as np
import pandas as pd

from vicinal.analyses.outliers.places import Places
from vicinal.data.codes import Status
from vicinal.data.thresholds import DEFAULT_DETECTOR
from vicinal.frames import Floats
from vicinal.report import colours
from vicinal.report.areas import Area
from vicinal.report.chapter import Context
from vicinal.report.charts.dots import DotChart
from vicinal.report.charts.plot import Plot, logarithmic
from vicinal.report.content.cells import columns, most_rows, number_cell
from vicinal.report.document import Beside, Block, Cell, Figure, Paragraph, Section, Table
from vicinal.report.wording import Wording

NAMED_DOTS = 3
# Smaller distances are drawn at this floor, since the axes are logarithmic.
LEAST_DISTANCE = 0.1


def unusual_places(context: Context, places: Places, area: Area) -> Section:
    say, ranked = places.say, places.ranked(area.units)
    flagged = ranked[places.statuses[ranked] != Status.ORDINARY]
    blocks: list[Block] = [Paragraph(say("places.introduction"))]
    if len(ranked):
        scopes = Counter(places.column("scope")[ranked])
        counts = {
            "outliers": scopes["local"] + scopes["both"],
            "both": scopes["both"],
            "overall": scopes["global"],
        }
        blocks.append(Paragraph(say("places.scopes", **counts)))
    figures: list[Block] = [figure] if (figure := _distances(context, places, area)) else []
    tables: list[Block] = [] if area.region else [_agreement(places)]
    blocks += [Beside([figures, tables])] if figures and tables else figures + tables
    if len(flagged):
        shown = flagged[: most_rows(area)]
        more = say("table.more", shown=len(shown), total=len(flagged), file="tables/outliers.csv")
        note = more if len(shown) < len(flagged) else ""
        blocks.append(places.table(shown, say("table.flagged"), note, not area.region, detailed=True))
    return Section("places", say("section.places"), blocks)


def _distances(context: Context, places: Places, area: Area) -> Figure | None:
    say, top = places.say, places.ranked(area.units)[:NAMED_DOTS]
    plot = _distance_plot(say, places.detections.iloc[area.units])
    x, y = _distance_powers(places.detections)
    named = top[places.statuses[top] == Status.OUTLIER].tolist()
    chart = DotChart(plot, x, y, "statuses", named=named, keyed=True)
    return chart.figure(context, area, "distances", say("figure.distances"), say("figure.distances_note"))


def _distance_powers(detections: pd.DataFrame) -> Floats:
    """(2, n), as powers of ten: the global distance over the place's own cut-off, and the local distance."""
    distances = np.maximum(detections[["global_distance", "local_distance"]].to_numpy(float), LEAST_DISTANCE)
    return np.log10([distances[:, 0] / detections["global_cutoff"].to_numpy(float), distances[:, 1]])


def _distance_plot(say: Wording, detections: pd.DataFrame) -> Plot:
    """Axes and the global cut-off. No line parts local outliers from the rest: single cells count too."""
    powers = _distance_powers(detections)
    plot = Plot(
        logarithmic(say, say("chart.global_distance"), np.append(powers[0], 0)),
        logarithmic(say, say("chart.local_distance"), powers[1]),
    )
    ends = np.array([plot.y.low, plot.y.high])
    plot.curve(np.zeros(2), ends, colours.INK, say("chart.cutoffs"), width=0.8, stroke_dasharray="3 2")
    return plot


def _agreement(places: Places) -> Table:
    results, say = places.results, places.say
    ours = places.statuses == Status.OUTLIER
    rows = []
    for method, table in places.verdicts.groupby("method", sort=False):
        tested = int((table["status"] != Status.NOT_TESTED).sum())
        flagged = results.units_of(table.loc[table["status"] == Status.OUTLIER, "id"])
        name = Cell(say(f"detector.{method}"), "" if tested else say.reason(min(table["reason"].mode())))
        shared = [
            np.count_nonzero(places.statuses[flagged] == status)
            for status in (Status.OUTLIER, Status.UNUSUAL)
        ]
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

"""What the report says of unusual places."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from vicinal.analyses.noise.phrases import has_margins
from vicinal.analyses.outliers import summary
from vicinal.analyses.outliers.findings import outlier_finding
from vicinal.analyses.outliers.places import COLOURS, Places
from vicinal.analyses.outliers.section import unusual_places
from vicinal.analyses.verdicts.phrases import settings_tried
from vicinal.data.codes import Status
from vicinal.data.thresholds import DEFAULT_DETECTOR, DEFAULT_K, UNUSUAL_CELL_LEVEL, UNUSUAL_LEVEL
from vicinal.frames import Flags
from vicinal.report.areas import Area
from vicinal.report.chapter import (
    CellNotes,
    Change,
    Chapter,
    Comparison,
    Field,
    Foremost,
    Parts,
    PlaceNotes,
    Question,
    Worksheet,
    at,
)
from vicinal.report.content.cells import sentences
from vicinal.report.content.changes import place_named
from vicinal.report.document import Block, Paragraph, Section
from vicinal.report.maps.layer import Layer
from vicinal.report.results import positions_in

FIELDS = (
    "status",
    "rank",
    "p_value",
    "kind",
    "scope",
    "driver",
    "driver_expected",
    "exchanged_with",
    "reason",
)
SHOWN = (
    *("q_value", "likely_error", "remote", "ratio_to", "driver_value", "driver_share"),
    *("global_distance", "global_cutoff", "local_distance"),
)


class OutliersChapter(Chapter):
    regional = True
    question = Question.PLACES
    columns = {"outliers": ["id", "method", *FIELDS, *SHOWN]}

    @cached_property
    def places(self) -> Places:
        return Places(self.results, self.say)

    def findings(self, area: Area) -> Parts[Paragraph]:
        """That nothing stands out is a finding too."""
        yield 90, outlier_finding(self.places, area)

    def overview(self, area: Area) -> Parts[Block]:
        return summary.standing_out(self.places, area, self.context.classes["statuses"][0])

    def coverage(self, area: Area) -> Parts[str]:
        yield from at(80, *summary.tested(self.places, area))
        yield from at(60, *summary.left_out(self.say, self.context.headline))

    def changes(self) -> Parts[Change]:
        return at(60, Change("outlier_added", place_named), Change("outlier_removed", place_named))

    def sections(self, area: Area) -> Parts[Section]:
        yield 70, unusual_places(self.context, self.places, area)

    def sheets(self) -> Parts[Worksheet]:
        rows, say = self.places.detections, self.say
        rows = rows[rows["status"].isin([Status.OUTLIER, Status.UNUSUAL])]
        rows = rows.astype(dict.fromkeys(["id", "status", "driver"], str))
        rows = rows.assign(status=rows["status"].map(say.codes("status")), variable=rows["driver"])
        names = ["id", "rank", "status", "variable", "driver_value", "driver_expected", "q_value"]
        yield 60, Worksheet("outliers", rows.sort_values("rank", kind="stable")[names])

    def methods(self) -> Parts[Paragraph]:
        yield 70, Paragraph(sentences(*self._methods()), self.say("methods.outliers"))

    def references(self) -> list[str]:
        return self.cited(*self.results.study["outliers"]["methods"])

    def layers(self) -> Parts[Layer]:
        legend = {it: (self.say(f"status.{it}"), COLOURS[it]) for it in Status if it != Status.NOT_TESTED}
        statuses, drivers = self.places.statuses, self.places.column("driver")
        at_fault = np.where(statuses == Status.ORDINARY, -1, positions_in(drivers, self.results.indicators))
        yield 60, Layer("statuses", self.say("layer.statuses"), statuses, legend, about=at_fault)

    def profile(self) -> Parts[PlaceNotes | CellNotes | Comparison | Foremost]:
        results, places = self.results, self.places
        table, expected = results.tables["expected"], np.full(results.values.shape, np.nan)
        units = results.units_of(table["id"])
        for row, name in zip(expected, results.indicators, strict=True):
            row[units] = table.get(name, np.nan)
        drivers = positions_in(places.column("driver"), results.indicators)
        yield 70, PlaceNotes(places.remarks)
        k = results.study["outliers"]["k"] or DEFAULT_K
        # On a small map there are fewer to be had.
        used = results.values[~np.isnan(expected).all(axis=1)]
        is_small = k >= np.count_nonzero(places.tested & ~np.isnan(used).any(axis=0))
        source = self.say("place.expected_few" if is_small else "place.expected", k=k)
        yield 70, Comparison(self.say("column.expected"), expected, source if len(used) else "")
        yield 10, self._without_suggestion(np.isnan(expected))
        yield 70, Foremost(np.where(places.statuses == Status.ORDINARY, -1, drivers))

    def _without_suggestion(self, absent: Flags) -> CellNotes:
        """The indicators that the model left out. Of an untested place, its remark gives the reason."""
        say, every = self.say, self.results.indicators.values()
        texts = [say("place.left_out", reason=say.reason(it.reason)) for it in every]
        codes = [it.position + 1 if it.reason and absent[it.position].all() else 0 for it in every]
        return CellNotes(texts, np.broadcast_to(np.array(codes)[:, None], absent.shape))

    def fields(self) -> Parts[Field]:
        """Numbers are floats, so that a field keeps its type, gaps or not."""
        yield from at(80, *(Field(f"outlier_{name}", self.places.column(name)) for name in FIELDS))
        yield 80, Field("likely_error", self.places.detections["likely_error"].to_numpy(np.bool_))

    def _methods(self) -> Iterator[str]:
        results, say, settings = self.results, self.say, self.results.study["outliers"]
        yield say("methods.outliers_text", level=UNUSUAL_LEVEL, cell_level=UNUSUAL_CELL_LEVEL)
        if settings["k"]:
            yield say("methods.k", k=settings["k"])
        yield say("methods.population" if results.study["population"] else "methods.no_population")
        if has_margins(results):
            yield say("methods.outlier_margins")
        if sizes := sorted(int(it.removeprefix("k=")) for it in settings_tried(results, "outlier")):
            yield say("methods.other_k", sizes=say.listing(map(say.number, sizes)))
        if others := [say(f"detector.{name}") for name in settings["methods"] if name != DEFAULT_DETECTOR]:
            yield say("methods.detectors", detectors=say.listing(others))

"""The data behind the explorer, packed small. assets/data.js reads them."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from vicinal.data.thresholds import MOST_REGIONS
from vicinal.frames import Floats, Integers
from vicinal.report import colours
from vicinal.report.areas import Area
from vicinal.report.chapter import CellNotes, Comparison, Context, Groups, Peers, RegionFigures
from vicinal.report.content.cells import population_column
from vicinal.report.document import Document
from vicinal.report.maps.classes import NO_RESULT, OUTSIDE
from vicinal.report.profiles import Profiles
from vicinal.report.render.lists import for_page
from vicinal.report.render.packing import deflated, folded, planes, shortened
from vicinal.report.render.past import Past
from vicinal.report.results import Results

# With more regions than get a page, a profile has its region's figures up to this many in all.
MOST_REGION_FIGURES = 50_000


@dataclass(frozen=True)
class Payload:
    """Arrays for the whole map are prepared once; each area takes its columns."""

    context: Context

    def packed(self, area: Area, document: Document) -> str:
        """Base64 of a zlib stream: JSON, a zero byte, then the arrays that the JSON lists."""
        context, results, say = self.context, self.context.results, self.context.say
        layers = {name: it.within(area, say, context.classes[name]) for name, it in context.layers.items()}
        charts = {figure.name: figure.dots for figure in document.figures if figure.dots}
        dots = np.array([it.positions for it in charts.values()], "u2").reshape(-1, 2, len(area.drawn))
        remarks = np.where(area.inside, self._profiles.remarks[area.drawn], say("place.outside"))
        remark_codes, remarks = pd.factorize(remarks)
        region_codes, regions = pd.factorize(results.regions[area.drawn])
        arrays = {name: area.shown(array) for name, array in self._by_unit.items()}
        arrays |= {
            f"layer:{name}": np.array([it.codes for it in rows], "u1") for name, rows in layers.items()
        }
        arrays |= {f"comparison:{at}": area.own(values) for at, values in enumerate(self._comparisons)}
        arrays |= {
            f"about:{name}": np.where(area.inside, it.about[area.drawn], -1).astype("i4")
            for name, it in context.layers.items()
            if it.about is not None
        }
        arrays |= _shapes(area) | {
            "dotX": dots[:, 0],
            "dotY": dots[:, 1],
            "remarkCodes": remark_codes.astype("i4"),
            "regionCodes": region_codes.astype("i4"),
        }
        header: dict[str, Any] = self._common | {"peers": [], "cellNotes": []}
        for at, notes in enumerate(self._profiles.cell_notes):
            texts, arrays[f"cellNote:{at}"] = _notes(notes, area)
            header["cellNotes"].append(texts)
        for at, peers in enumerate(self._profiles.all(Peers)):
            words, own = _peers(peers, results, area)
            header["peers"].append(words)
            arrays |= {f"{name}:{at}": array for name, array in own.items()}
        if context.timeline.has_past:
            header["past"], earlier = self._past.packed(area)
            arrays |= earlier
        header |= {
            "layers": {
                name: {
                    "title": context.layers[name].title,
                    "perIndicator": context.layers[name].per_indicator,
                    "legends": [it.legend for it in rows],
                }
                for name, rows in layers.items()
            },
            "charts": [{"name": name, "layer": it.layer, "row": it.row} for name, it in charts.items()],
            "ids": results.ids[area.drawn].tolist(),
            "names": results.names[area.drawn].tolist(),
            "otherNames": _other_names(results, area),
            "regions": [say.region(region) for region in regions],
            "isRegional": bool(area.region),
            "regionFigures": self._region_figures(area, regions),
            "remarks": remarks.tolist(),
            "lists": for_page(say, document, remarks.tolist()),
            "box": area.outline.box.tolist(),
            "frames": area.outline.frames.tolist(),
            "insets": area.inset_names,
            "arrays": [[name, array.dtype.str[1:], array.size] for name, array in arrays.items()],
        }
        return deflated(chain([json.dumps(header, ensure_ascii=False).encode(), b"\0"], planes(arrays)))

    def _region_figures(self, area: Area, regions: np.ndarray) -> dict[int, list[tuple[Any, ...]]]:
        """By a region's position, for those that the page covers. -1 is for the whole map."""
        told = {at: name for at, name in enumerate(regions) if name and area.region in ("", name)}
        small = len(told) * len(self.context.results.indicators) <= MOST_REGION_FIGURES
        return {
            at: [(cell.text, cell.note, cell.order) for cell in figures.cells(name)]
            for figures in self._profiles.all(RegionFigures)
            for at, name in ({-1: ""} | (told if small or len(told) <= MOST_REGIONS else {})).items()
        }

    @cached_property
    def _past(self) -> Past:
        return Past(self.context, self._profiles.all(Groups))

    @cached_property
    def _profiles(self) -> Profiles:
        return Profiles(self.context)

    @cached_property
    def _comparisons(self) -> list[Floats]:
        values = self.context.layers["values"]
        return [shortened(replace(values, values=it.values).shown) for it in self._profiles.all(Comparison)]

    @cached_property
    def _by_unit(self) -> dict[str, np.ndarray]:
        results = self.context.results
        margins = {
            f"margins:{it.position}": shortened(it.measure.rounded(results.margins[name]))
            for name, it in results.indicators.items()
            if name in results.margins
        }
        return {
            **margins,
            "values": shortened(self.context.layers["values"].shown),
            "population": shortened(results.population_measure.rounded(results.population)),
            "foremost": self._profiles.foremost.astype("i4"),
        }

    @cached_property
    def _common(self) -> dict[str, Any]:
        results, say = self.context.results, self.context.say
        return {
            "format": say.group("format"),
            "text": say.group("ui") | {"population": population_column(results, say).title},
            "populationMeasure": vars(results.population_measure),
            "noResult": NO_RESULT,
            "outside": OUTSIDE,
            "colours": {
                "ink": colours.INK,
                "muted": colours.MUTED,
                "rule": colours.RULE,
                "hatch": colours.HATCH,
                "outside": colours.OUTSIDE,
                "plain": colours.PLAIN,
                "dot": colours.DOT,
                "marker": colours.ORANGE,
            },
            "comparisons": [{"title": it.title, "note": it.note} for it in self._profiles.all(Comparison)],
            "formed": next((it.formed for it in self._profiles.all(RegionFigures)), []),
            "confidence": say.percent(results.study["confidence"]),
            "profileText": say.group("profile"),
            "indicators": [
                {
                    "name": it.name,
                    "label": it.label,
                    "measure": vars(it.measure),
                    "inCells": vars(it.measure.in_cells),
                    "longUnit": it.measure.long_unit,
                }
                for it in results.indicators.values()
            ],
        }


def _notes(notes: CellNotes, area: Area) -> tuple[list[str], np.ndarray]:
    """Only the texts that the page uses."""
    codes = area.shown(notes.codes)
    if area.region and notes.in_regions:
        notes = notes.in_regions
        codes = notes.codes[:, area.drawn] * area.inside
    is_used = np.zeros(len(notes.texts) + 1, bool)
    is_used[codes] = True
    is_used[0] = False
    texts = [notes.texts[code - 1] for code in np.flatnonzero(is_used).tolist()]
    width = "u1" if len(texts) < 2**8 else "u2" if len(texts) < 2**16 else "i4"
    return texts, is_used.cumsum().astype(width)[codes]


def _other_names(results: Results, area: Area) -> list[tuple[int, str]]:
    """Each with its place's position on the page."""
    table = results.tables["other_names"]
    positions = results.ids[area.drawn].get_indexer(table["id"].astype(object)).tolist()
    return [(at, name) for at, name in zip(positions, table["name"], strict=True) if at >= 0]


def _peers(peers: Peers, results: Results, area: Area) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Places count from 1: first those on the page, then those beyond it, of which it has only the names."""
    compared = area.inside & peers.are_drawn(area, area.drawn)
    units = np.where(area.inside, peers.units[:, area.drawn], -1)
    indicators = np.where(compared, peers.indicators[:, area.drawn], -1)
    beyond = np.unique(units[(units >= 0) & ~np.isin(units, area.drawn)])
    numbers = np.zeros(len(results.ids) + 1, "i4")
    numbers[np.append(area.drawn, beyond)] = np.arange(len(area.drawn) + len(beyond)) + 1
    values = np.where(compared, peers.values[:, area.drawn], np.nan)
    for it in results.indicators.values():
        own = indicators == it.position
        values[own] = it.measure.rounded(values[own])
    words = {"title": peers.title, "difference": peers.difference, "beyond": results.names[beyond].tolist()}
    return words, {
        "peerUnits": numbers[units],
        "peerIndicators": (indicators + 1).astype("i4"),
        "peerValues": shortened(values),
    }


def _shapes(area: Area) -> dict[str, Integers]:
    steps = np.diff(area.outline.vertices, axis=0, prepend=np.int32(0))
    units, neighbours = area.links
    arrays = {
        "xSteps": folded(steps[:, 0]),
        "ySteps": folded(steps[:, 1]),
        "ringSizes": area.outline.ring_sizes,
        "ringCounts": area.outline.ring_counts,
        "linkCounts": np.bincount(units, minlength=len(area.drawn)),
        "linkSteps": folded(neighbours - units),
    }
    return {name: array.astype("i4", copy=False) for name, array in arrays.items()}

"""The data behind the explorer, packed small. assets/data.js reads them."""

import base64
import json
import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from vicinal.frames import Floats, Integers
from vicinal.report import colours
from vicinal.report.areas import Area
from vicinal.report.chapter import Context
from vicinal.report.content.cells import population_column
from vicinal.report.content.places import Places
from vicinal.report.layers import Layers, Scatter
from vicinal.report.maps.classes import NO_RESULT, OUTSIDE, Classes
from vicinal.report.results import ORDINARY, positions_in

# Twenty bits of a mantissa hold the digits shown; zeroing the other 32 halves the size.
SPARE_BITS = np.uint64(32)
DOT_STEPS = 2
COMPRESSION = 4


@dataclass(frozen=True)
class Payload:
    """Arrays for the whole map are prepared once; each area takes its columns."""

    layers: Layers
    places: Places
    context: Context

    def packed(self, area: Area, layers: Layers) -> str:
        """Base64 of a zlib stream: JSON, a zero byte, then the arrays that the JSON lists.

        `layers` are the area's own, and give the legends and the dots.
        """
        arrays = {name: array[..., area.drawn] for name, array in self._by_unit.items()}
        arrays |= {name: area.codes(codes) for name, codes in self._classes.items()}
        arrays |= {"expected": area.own(self._expected)} | _all_dots(layers, len(area.drawn))
        remarks = np.where(area.inside, self.places.remarks[area.drawn], self.layers.say("place.outside"))
        remark_codes, remarks = pd.factorize(remarks)
        region_codes, regions = pd.factorize(self.layers.results.regions[area.drawn])
        arrays |= _shapes(area) | {
            "remarkCodes": remark_codes.astype("i4"),
            "regionCodes": region_codes.astype("i4"),
        }
        context, views = self.context, {}
        for name, layer in list(context.layers.items())[1:]:
            rows = layer.within(area, context.say, context.classes[name])
            arrays[f"layer:{name}"] = np.array([row.codes for row in rows], np.uint8)
            views[name] = {"perIndicator": layer.per_indicator, "legends": list(map(_legend, rows))}
        header = self._common | {
            "layers": views,
            "indicators": _indicators(layers),
            "ids": self.layers.results.ids[area.drawn].tolist(),
            "names": self.layers.results.names[area.drawn].tolist(),
            "regions": [self.layers.say.region(region) for region in regions],
            "remarks": remarks.tolist(),
            "box": area.outline.box.tolist(),
            "frames": area.outline.frames.tolist(),
            "insets": area.inset_names,
            "arrays": [[name, array.dtype.str[1:], array.size] for name, array in arrays.items()],
        }
        planes = [
            np.ascontiguousarray(array).reshape(-1, 1).view(np.uint8).T.tobytes() for array in arrays.values()
        ]
        stream = b"".join([json.dumps(header, ensure_ascii=False).encode(), b"\0", *planes])
        return base64.b64encode(zlib.compress(stream, COMPRESSION)).decode()

    @cached_property
    def _by_unit(self) -> dict[str, np.ndarray]:
        layers, results = self.layers, self.layers.results
        drivers = positions_in(results.detections["driver"], results.indicators)
        return {
            "values": _shortened(layers.values),
            "population": _shortened(results.population_measure.rounded(results.population)),
            "tooSmall": layers.too_small.astype(np.uint8),
            "drivers": np.where(results.statuses == ORDINARY, -1, drivers).astype("i4"),
        }

    @cached_property
    def _expected(self) -> Floats:
        return _shortened(self.layers.rounded(self.layers.results.expected))

    @cached_property
    def _classes(self) -> dict[str, Integers]:
        layers = self.layers
        return {
            "classes": np.array([classes.codes for classes in layers.value_classes]).reshape(
                layers.values.shape
            ),
            "clusters": layers.cluster_classes.codes,
            "statuses": layers.status_classes.codes,
        }

    @cached_property
    def _common(self) -> dict[str, Any]:
        layers, say = self.layers, self.layers.say
        return {
            "format": say.group("format"),
            "text": say.group("ui") | {"population": population_column(layers.results, say).title},
            "populationMeasure": vars(layers.results.population_measure),
            "noResult": NO_RESULT,
            "outside": OUTSIDE,
            "colours": {
                "ink": colours.INK,
                "muted": colours.MUTED,
                "rule": colours.RULE,
                "hatch": colours.HATCH,
                "outside": colours.OUTSIDE,
                "clusterDots": colours.CLUSTER_DOTS,
                "statusDots": colours.STATUS_DOTS,
            },
            "statusLegend": _legend(layers.status_classes),
            "clusterLegend": _legend(layers.cluster_classes),
        }


def _indicators(layers: Layers) -> list[dict[str, Any]]:
    return [
        {
            "label": it.label,
            "measure": vars(it.measure),
            "inCells": vars(it.measure.in_cells),
            "longUnit": it.measure.long_unit,
            "legend": _legend(layers.value_classes[it.position]),
        }
        for it in layers.results.indicators.values()
    ]


def _legend(classes: Classes) -> dict[str, Any]:
    return {"colours": classes.colours, "labels": classes.labels, "no_result": classes.no_result}


def _shortened(shown: Floats) -> Floats:
    """Whole numbers stay exact."""
    bits = np.ascontiguousarray(shown).view(np.uint64)
    return np.where(shown == np.rint(shown), shown, (bits >> SPARE_BITS << SPARE_BITS).view(np.float64))


def _all_dots(layers: Layers, count: int) -> dict[str, Integers]:
    scatters = np.array([_dots(scatter) for scatter in layers.moran], dtype=np.uint16).reshape(-1, 2, count)
    across, up = _dots(layers.distances)
    return {"scatterX": scatters[:, 0], "scatterY": scatters[:, 1], "distanceX": across, "distanceY": up}


def _dots(scatter: Scatter) -> Integers:
    """(2, n) positions in the chart; zero where a unit has no dot."""
    points = scatter.plot.place(scatter.x, scatter.y).T
    return np.where(np.isfinite(points).all(axis=0), np.rint(DOT_STEPS * points), 0).astype(np.uint16)


def _shapes(area: Area) -> dict[str, Integers]:
    steps = np.diff(area.outline.vertices, axis=0, prepend=0)
    units, neighbours = area.links
    arrays = {
        "xSteps": _folded(steps[:, 0]),
        "ySteps": _folded(steps[:, 1]),
        "ringSizes": area.outline.ring_sizes,
        "ringCounts": area.outline.ring_counts,
        "linkCounts": np.bincount(units, minlength=len(area.drawn)),
        "linkSteps": _folded(neighbours - units),
    }
    return {name: array.astype("i4") for name, array in arrays.items()}


def _folded(steps: Integers) -> Integers:
    """0, -1, 1, -2 ... as 0, 1, 2, 3 ..., so that the high bytes of small steps are zero."""
    return np.where(steps < 0, -2 * steps - 1, 2 * steps)

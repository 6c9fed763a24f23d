"""What a report covers: the whole map, or one region with the places across its border."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from vicinal.data.thresholds import MOST_REGIONS
from vicinal.frames import Flags, Floats, Integers
from vicinal.report.maps.classes import OUTSIDE, Classes, value_classes
from vicinal.report.maps.outline import Outline
from vicinal.report.maps.small import SMALL_WIDTH, SmallMap
from vicinal.report.maps.static import StaticMap
from vicinal.report.measure import Measure
from vicinal.report.results import Results
from vicinal.report.wording import Wording

MOST_NAMES_ON_AN_INSET = 2


@dataclass(frozen=True)
class Area:
    """`region` is "" for the whole map. `drawn` lists units in ascending order; `inside` marks its own."""

    region: str
    drawn: Integers
    inside: Flags
    outline: Outline
    inset_names: list[str]
    links: tuple[Integers, Integers]
    """Its own units and their neighbours, as positions in `drawn`."""
    in_print: bool = False

    @cached_property
    def units(self) -> Integers:
        return self.drawn[self.inside]

    @cached_property
    def map(self) -> StaticMap:
        return StaticMap(self.outline, self.inset_names)

    @cached_property
    def small_map(self) -> SmallMap:
        return SmallMap(self.outline, self.inset_names, SMALL_WIDTH)

    def codes(self, codes: Integers) -> Integers:
        """The classes of the drawn units, out of those of all units (along the last axis)."""
        return np.where(self.inside, codes[..., self.drawn], OUTSIDE).astype(np.uint8)

    def shown(self, array: np.ndarray) -> np.ndarray:
        """Likewise for any array. The whole map's is no copy."""
        return array[..., self.drawn] if self.region else array

    def own(self, values: Floats) -> Floats:
        """Likewise for what is worked out from a unit's neighbours, which beyond the border are not shown."""
        return np.where(self.inside, values[..., self.drawn], np.nan) if self.region else values

    def lacks(self, values: Floats) -> bool:
        """Whether it is a region without any of these values of all units."""
        return bool(self.region) and bool(np.isnan(values[..., self.units]).all())

    def bounded(self, classes: Classes) -> Classes:
        """Classes of the drawn units, with those beyond the border marked so."""
        return replace(classes, codes=np.where(self.inside, classes.codes, OUTSIDE).astype(np.uint8))

    def value_classes(self, say: Wording, shown: Floats, measure: Measure) -> Classes:
        """Of the drawn units' values, by its own: in the whole map's, a region can have one colour."""
        return self.bounded(value_classes(say, np.where(self.inside, shown, np.nan), measure))

    def classes(self, classes: Classes) -> Classes:
        return replace(classes, codes=self.codes(classes.codes))


def whole_map(results: Results, outline: Outline) -> Area:
    everything = np.arange(len(results.ids))
    names = _inset_names(results, outline, everything)
    return Area("", everything, everything >= 0, outline, names, results.links)


def regions(results: Results, outline: Outline) -> Iterator[Area]:
    if results.region_count > MOST_REGIONS:
        return
    units, neighbours = results.links
    links_of = pd.Series(units).groupby(results.regions[units]).indices
    for region, members in sorted(pd.Series(results.regions).groupby(results.regions).indices.items()):
        if region:
            links = links_of.get(region, members[:0])
            drawn = np.union1d(members, neighbours[links])
            part = outline.take(drawn)
            local = np.searchsorted(drawn, units[links]), np.searchsorted(drawn, neighbours[links])
            yield Area(
                region, drawn, np.isin(drawn, members), part, _inset_names(results, part, drawn), local
            )


def _inset_names(results: Results, outline: Outline, drawn: Integers) -> list[str]:
    """After the one or two regions that it holds whole, or else after its largest place."""
    names = []
    for inset in range(1, len(outline.frames) + 1):
        units = drawn[outline.panels == inset]
        held = list(set(results.regions[units]))
        is_whole = np.isin(results.regions, held).sum() == len(units)
        found = sorted(results.region_names.get(it, it) for it in held)
        if len(units) > 1 and is_whole and len(found) <= MOST_NAMES_ON_AN_INSET and all(map(_is_name, found)):
            names.append(", ".join(found))
        else:
            largest = units[np.nan_to_num(results.population[units]).argmax()]
            names.append(
                results.names[largest].removesuffix(f" ({results.ids[largest]})") + ", …" * (len(units) > 1)
            )
    return names


def _is_name(region: str) -> bool:
    """Codes, such as 02, US02 and ES, tell a reader less than a place's name does."""
    return region != region.upper() or not region.isascii()

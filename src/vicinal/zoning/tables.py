"""Zones of levels and of changes, with their names and figures."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from vicinal.data.codes import Course, Formed, Scale, Side
from vicinal.data.dataset import Dataset
from vicinal.data.overall import enters, figure, formed_as, weights_of
from vicinal.data.panel import Panel
from vicinal.dependence.rates import tested_values
from vicinal.dependence.sizes import size_frame
from vicinal.frames import Floats, Integers
from vicinal.regional.parts import parts
from vicinal.trajectories.changes import change_sizes, comparable_change
from vicinal.trajectories.series import Series, series_of
from vicinal.weights.adjacency import Adjacency
from vicinal.zoning.names import Gazetteer
from vicinal.zoning.search import Zone, find_zones

NAMED_AFTER = ["first_id", "second_id", "third_id"]
LEVELS = ["variable", "zone", "side", "name", "places", "population", "value", "p_value", "overall"]
CHANGES = [*LEVELS[:2], "course", *LEVELS[3:], "start", "end", "value_before", "overall_before", "scale"]
Described = list[tuple[Zone, dict[str, Any]]]


def level_tables(dataset: Dataset, adjacency: Adjacency, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """zones.csv and zone_members.csv."""
    return _tables(dataset, _level_zones(dataset, adjacency, seed), LEVELS)


def regional_tables(dataset: Dataset, adjacency: Adjacency, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Those of each region on its own. A variable's zones are numbered on from one region to the next."""

    @cache
    def whole(name: Hashable, formed: str) -> float:
        return _figure_of(dataset, name, Formed(formed))(np.arange(len(dataset.ids)))

    described: dict[Hashable, Described] = {name: [] for name in dataset.values.columns}
    for region, own, links in parts(dataset, adjacency):
        positions = dataset.ids.get_indexer(own.ids)
        for name, zones in zip(described, _level_zones(own, links, seed), strict=True):
            for zone, row in zones:
                row |= {"region": region, "national": whole(name, row["formed_as"])}
                described[name].append((replace(zone, members=positions[zone.members]), row))
    return _tables(dataset, list(described.values()), ["region", *LEVELS, "national"])


def change_tables(dataset: Dataset, adjacency: Adjacency, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """change_zones.csv and change_zone_members.csv, over the longest span that most places allow."""
    panel = Panel.of(dataset)
    variables = list(series_of(panel)) if dataset.earlier else []
    changes = [comparable_change(series, series.first) for series in variables]
    sizes = [change_sizes(change, series.sizes) for change, series in zip(changes, variables, strict=True)]
    found = find_zones(zip(changes, sizes, strict=True), adjacency, seed)
    described = [_changes(panel, *it) for it in zip(variables, changes, found, strict=True)]
    return _tables(dataset, described, CHANGES)


def _level_zones(dataset: Dataset, adjacency: Adjacency, seed: int) -> list[Described]:
    tested, sizes = (it.to_numpy(float).T for it in (tested_values(dataset), size_frame(dataset)))
    found = find_zones(zip(tested, sizes, strict=True), adjacency, seed)
    return [_levels(dataset, *it) for it in zip(dataset.values.columns, found, strict=True)]


def _levels(dataset: Dataset, name: Hashable, zones: list[Zone]) -> Described:
    described: dict[int, dict[str, Any]] = {}
    for formed in _ways(dataset, name, may_sum=False):
        if len(described) == len(zones):
            break
        of = _figure_of(dataset, name, formed)
        overall = of(np.arange(len(dataset.ids)))
        for at, zone in enumerate(zones):
            if at not in described and zone.sign * ((value := of(zone.members)) - overall) > 0:
                side = Side.HIGH if zone.sign > 0 else Side.LOW
                figures = {"value": value, "overall": overall, "formed_as": str(formed)}
                described[at] = {"variable": name, "side": str(side), **figures}
    return [(zones[at], described[at]) for at in sorted(described)]


def _changes(panel: Panel, series: Series, change: Floats, zones: list[Zone]) -> Described:
    name, is_ratio = series.name, series.scale == Scale.RATIO
    ends = [panel.datasets[series.periods[at]] for at in (series.first, -1)]
    described: dict[int, dict[str, Any]] = {}
    for formed in _ways(panel.current, name, may_sum=is_ratio):
        if len(described) == len(zones):
            break
        ofs = [_figure_of(it, name, formed) for it in ends]
        overall = [of(np.flatnonzero(~np.isnan(change))) for of in ofs]
        for at, zone in enumerate(zones):
            before, after = np.array([[of(zone.members) for of in ofs], overall]).T
            with np.errstate(all="ignore"):
                own, whole = np.log(after / before) if is_ratio else after - before
            if at not in described and zone.sign * (own - whole) > 0:
                row = {"variable": name, "course": str(_course(own, whole)), "scale": str(series.scale)}
                row |= {"start": ends[0].period, "end": ends[1].period, "formed_as": str(formed)}
                figures = {"value": after[0], "overall": after[1]}
                described[at] = row | figures | {"value_before": before[0], "overall_before": before[1]}
    return [(zones[at], described[at]) for at in sorted(described)]


def _course(own: float, whole: float) -> Course:
    if own == 0:
        return Course.HELD
    verb = "rose" if own > 0 else "fell"
    if np.sign(own) != np.sign(whole):
        return Course(verb)
    return Course(f"{verb}_more" if abs(own) > abs(whole) else f"{verb}_less")


def _ways(dataset: Dataset, name: Hashable, may_sum: bool) -> list[Formed]:
    """The proper figure, then the median, for when a few places turn the first against the ranks."""
    formed = formed_as(dataset, name)
    applies = may_sum if formed == Formed.SUM else not dataset.variables["size_only"].to_dict()[name]
    return [formed, Formed.MEDIAN] if applies else [Formed.MEDIAN]


def _figure_of(dataset: Dataset, name: Hashable, formed: Formed) -> Callable[[Integers], float]:
    values, weights = dataset.values[name].to_numpy(float), weights_of(dataset, name, formed)
    counts = enters(values, weights)

    def of(places: Integers) -> float:
        used = places[counts[places]]
        return figure(values[used], weights[used], formed)

    return of


def _tables(
    dataset: Dataset, variables: Sequence[Described], columns: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    ids = dataset.ids.to_numpy()
    people = np.full(len(ids), np.nan) if dataset.population is None else dataset.population.to_numpy(float)
    gazetteer, rows, members = Gazetteer(dataset.places, people), [], []
    for described in variables:
        for number, (zone, row) in enumerate(described, 1):
            main = gazetteer.main_places(zone.members, len(NAMED_AFTER))
            size = {"places": len(zone.members), "population": people[zone.members].sum()}
            named = {"name": gazetteer.name(main), **dict(zip(NAMED_AFTER, ids[main], strict=False))}
            rows.append({"zone": number, "p_value": zone.p_value, **row, **size, **named})
            members.append(np.sort(zone.members))
    table = pd.DataFrame(rows, columns=[*columns, *NAMED_AFTER, "formed_as"])
    listed = table[["variable", "zone"]].take(np.arange(len(table)).repeat([*map(len, members)]))
    return table, listed.reset_index(drop=True).assign(
        id=dataset.ids[np.concatenate([np.arange(0), *members])]
    )

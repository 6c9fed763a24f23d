"""Polygons that lie inside others, and the `where` that leaves one layer of places."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import shapely

from vicinal.errors import InputError, some
from vicinal.frames import Flags, Floats, Integers
from vicinal.ingest.formats.cells import Cells
from vicinal.ingest.propose.draft import flow
from vicinal.ingest.sheets.codes import among, as_texts
from vicinal.study.sources import Except, Where

# A box that only just holds half of a shape must not lose it to rounding.
NEARLY_HALF = 0.499
# If all shapes lie on each other, the pairs are n squared. These bound the memory and the time.
PAIRS_AT_ONCE = 20_000_000
PAIRS_PER_SHAPE = 20
SHAPES_AT_ONCE = 200
# Boxes at several angles spare most pairs of neighbours the slower exact test.
ANGLES = np.radians([0, 45, 22.5, 67.5])
LONGEST_LIST = 30
# Levels are simplified separately, so a few small places miss the ones that they belong to.
LOST_SHARE = 0.05
# A level is the one that the tables describe if they have this share of its codes, relative to the fullest.
DESCRIBED_SHARE = 0.25


def nested_pairs(shapes: np.ndarray) -> Integers | None:
    """Positions (m, 2) of each valid shape and a larger or equal one that holds over half of it.

    None if the shapes are piled so deep that listing the pairs would take too long.
    """
    area, boxes = shapely.area(shapes), _turned_boxes(shapes)
    found: list[Integers] = [np.empty((0, 2), np.int64)]
    room = PAIRS_PER_SHAPE * len(shapes)
    for pairs in _candidates(shapes, area, boxes[0]):
        for at in range(0, len(pairs), len(shapes)):
            found.append(_nested(pairs[at : at + len(shapes)], shapes, area, boxes))
            if (room := room - len(found[-1])) < 0:
                return None
    return np.concatenate(found)


def _candidates(shapes: np.ndarray, area: Floats, bounds: Floats) -> Iterator[Integers]:
    """Pairs of a shape and a larger one that may hold it, about as many at a time as there are shapes."""
    rank = area.argsort(kind="stable").argsort()
    polygons = np.flatnonzero(area > 0)
    # Whatever holds half of a shape reaches into its core, since no side strip beyond that can hold so much.
    inset = NEARLY_HALF * area[polygons, None] / (bounds[polygons, 2:] - bounds[polygons, :2])[:, ::-1]
    cores = shapely.linestrings(np.stack([bounds[polygons, :2] + inset, bounds[polygons, 2:] - inset], 1))
    tree, step = shapely.STRtree(shapes), max(PAIRS_AT_ONCE // len(shapes), 1)
    waiting, count = [], 0
    for start in range(0, len(polygons), step):
        inner, outer = tree.query(cores[start : start + step])
        inner = polygons[start + inner]
        waiting.append(np.column_stack([inner, outer])[rank[inner] < rank[outer]])
        if (count := count + len(waiting[-1])) >= len(shapes) or start + step >= len(polygons):
            yield np.concatenate(waiting)
            waiting, count = [], 0


def _turned_boxes(shapes: np.ndarray) -> Floats:
    """The bounds (angles, n, 4) of the shapes, turned by each of `ANGLES`."""
    cosine, sine = np.cos(ANGLES), np.sin(ANGLES)
    axes = np.array([[cosine, sine], [-sine, cosine]]).transpose(2, 0, 1).reshape(-1, 2)
    boxes = np.empty((len(ANGLES), len(shapes), 4))
    for start in range(0, len(shapes), SHAPES_AT_ONCE):
        part = slice(start, start + SHAPES_AT_ONCE)
        turned = (axes @ shapely.get_coordinates(shapes[part]).T).reshape(len(ANGLES), 2, -1)
        sizes = shapely.get_num_coordinates(shapes[part])
        ends = [end.reduceat(turned, sizes.cumsum() - sizes, axis=2) for end in (np.minimum, np.maximum)]
        boxes[:, part] = np.hstack(ends).transpose(0, 2, 1)
    return boxes


def _nested(pairs: Integers, shapes: np.ndarray, area: Floats, boxes: Floats) -> Integers:
    """The pairs whose first shape is over half inside the second. The cheaper tests come first."""
    for bounds in boxes:
        first, second = bounds[pairs.T]
        common = np.minimum(first[:, 2:], second[:, 2:]) - np.maximum(first[:, :2], second[:, :2])
        pairs = pairs[common.clip(0).prod(axis=1) > NEARLY_HALF * area[pairs[:, 0]]]
    inner, outer = shapes[pairs.T]
    # An outline is asked about every place, and an index of its edges pays.
    busy = shapes[np.bincount(pairs[:, 1], minlength=len(shapes)) > PAIRS_PER_SHAPE]
    shapely.prepare(busy)
    nested = shapely.relate_pattern(outer, inner, "T********")
    partly = np.flatnonzero(nested)[~shapely.covers(outer[nested], inner[nested])]
    shapely.destroy_prepared(busy)
    shared = shapely.area(shapely.intersection(inner[partly], outer[partly]))
    nested[partly] = shared > area[pairs[partly, 0]] / 2
    return pairs[nested]


@dataclass(frozen=True)
class Cure:
    """A condition on one column, and the units that it keeps."""

    column: str
    condition: Any
    kept: Flags


@dataclass(frozen=True)
class Nesting:
    """A map's `nested_pairs`, with each unit's code, name, area and cells."""

    pairs: Integers
    names: pd.Series
    area: Floats
    columns: Mapping[str, Cells]
    """In order of preference."""
    where: Where

    def cure(self, described: Collection[str] = ()) -> Cure | None:
        """The simplest condition that keeps the smallest places, or those with the `described` codes."""
        wanted = among(as_texts(self.names.index), as_texts(described))
        ranked = []
        for name, cells in self.columns.items():
            chosen = self._chosen_values(cells, wanted)
            kept = chosen[cells.index]
            replaced = np.zeros(len(kept), bool)
            replaced[self.pairs[kept[self.pairs].any(axis=1)]] = True
            lost = np.count_nonzero(~kept & ~replaced)
            condition, length = self._condition(name, cells, chosen)
            if kept.any() and lost <= LOST_SHARE * np.count_nonzero(~kept) and length <= LONGEST_LIST:
                merit = (-np.count_nonzero(kept & wanted), lost, -np.count_nonzero(kept), length)
                ranked.append((merit, Cure(name, condition, kept)))
        return min(ranked, key=lambda entry: entry[0])[1] if ranked else None

    def _chosen_values(self, cells: Cells, wanted: Flags) -> Flags:
        """For each text, whether to keep its units. Of two that clash, the one with smaller units stays."""
        rivals = defaultdict(list)
        for first, second in np.unique(cells.index[self.pairs], axis=0).tolist():
            rivals[first].append(second)
            rivals[second].append(first)
        groups = pd.DataFrame({"wanted": wanted, "area": self.area}).groupby(cells.index).mean()
        groups["unwanted"] = groups["wanted"] < DESCRIBED_SHARE * groups["wanted"].max()
        groups["text"] = cells.texts.take(groups.index.to_numpy()).to_pylist()
        chosen = np.zeros(len(cells.texts), bool)
        chosen[groups.index] = ~groups.index.isin(list(rivals))
        for value in groups[groups.index.isin(list(rivals))].sort_values(["unwanted", "area", "text"]).index:
            chosen[value] = value not in rivals[value] and not chosen[rivals[value]].any()
        return chosen

    def _condition(self, name: str, cells: Cells, chosen: Flags) -> tuple[Any, float]:
        """The values to keep or to leave out, whichever are fewer, in place of the column's condition."""
        kept, others = (sorted(cells.texts.filter(flags).to_pylist()) for flags in (chosen, ~chosen))
        before = self.where.get(name)
        if isinstance(before, Except):
            others = sorted([*others, *before.not_])
        excepts = (before is None or isinstance(before, Except)) and "" not in others
        if excepts and (len(others) < len(kept) or "" in kept):
            return {"not": others[0] if len(others) == 1 else others}, len(others)
        return kept[0] if len(kept) == 1 else kept, np.inf if "" in kept else len(kept)


class NestedError(InputError):
    """Some polygons of the map lie inside others."""

    def __init__(self, nesting: Nesting, origin: str) -> None:
        self.nesting = nesting
        names, pairs = nesting.names, nesting.pairs
        shown = np.array([code if code == name else f"{code} {name}" for code, name in names.items()])
        inner, outer = (some([name]) for name in shown[pairs[np.lexsort(pairs.T)[0]]])
        count = len(np.unique(pairs[:, 0]))
        remedy = "Keep one level with `where`, or remove the others in a GIS."
        if cure := nesting.cure():
            where = {
                name: rule if isinstance(rule, str | list) else rule.model_dump(exclude_none=True)
                for name, rule in nesting.where.items()
            }
            remedy = (
                f"Under `boundaries`, set `where: {flow(where | {cure.column: cure.condition})}`. It keeps "
                f"{cure.kept.sum():,} of {len(names):,} and leaves out {some(shown[~cure.kept], 3)}."
            )
        super().__init__(
            f"{origin}: polygons overlap, so they are not all places of one level: over half of {inner} "
            f"lies inside {outer}{f' ({count:,} lie inside another)' if count > 1 else ''}. {remedy} "
            "If both are places, cut the one out of the other in a GIS."
        )

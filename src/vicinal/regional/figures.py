"""Each region's figure by period, and its change up to the current period on the same places."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from vicinal.data.change import change, is_relative, usual_range
from vicinal.data.codes import Formed
from vicinal.data.dataset import Dataset
from vicinal.data.margins import errors_per_margin
from vicinal.data.overall import enters, figure, formed_as, together, weights_of
from vicinal.data.panel import Panel
from vicinal.frames import Flags, Floats, Integers

# A place sways a change if it moves it by this share, and by this many times what any other place does.
SWAY, ALONE = 0.25, 4
FEWEST_TO_TELL = 4
COLUMNS = [
    *("region", "period", "variable", "value", "formed_as", "n"),
    *("then", "now", "compared", "breaks", "across_breaks", "left_out", "margin", "population"),
]


def region_table(dataset: Dataset, regions: pd.Series | None, confidence: float) -> pd.DataFrame:
    """`regions` is in the dataset's order. Without it, there is only the whole map."""
    panel = Panel.of(dataset)
    members: dict[str, Integers] = {"": np.arange(len(dataset.ids))}
    if regions is not None:
        names = regions.astype("str").fillna("").to_numpy()
        members |= {str(name): np.asarray(at) for name, at in regions.groupby(names).indices.items() if name}
    later_breaks = np.zeros_like(panel.breaks)
    later_breaks[:-1] = np.logical_or.accumulate(panel.breaks[:0:-1])[::-1]
    rows, periods = [], panel.periods
    for at, name in enumerate(dataset.values.columns):
        formed, values = formed_as(dataset, name), panel.values[..., at]
        variable = _Variable(
            members[""],
            values,
            np.array([weights_of(it, name, formed) for it in panel.datasets]),
            panel.errors[..., at],
            panel.population,
            later_breaks[..., at],
            formed,
            is_relative(values, dataset.variables["unit"].iloc[at]),
        )
        for region, units in members.items():
            for period, figures in zip(periods, variable.at(units).rows(), strict=True):
                rows.append({"region": region, "period": period, "variable": name} | figures)
    table = pd.DataFrame(rows)
    return table.assign(
        left_out=np.append(dataset.ids.to_numpy(object), "")[table["left_out"].to_numpy(int)],
        margin=table["error"] * errors_per_margin(confidence),
    )[COLUMNS]


@dataclass(frozen=True)
class _Variable:
    """Arrays are (periods, places)."""

    units: Integers
    """(places,): their positions on the whole map."""
    values: Floats
    weights: Floats
    errors: Floats
    people: Floats
    later_breaks: Flags
    formed: Formed
    relative: bool

    def at(self, units: Integers) -> Self:
        parts = ("units", "values", "weights", "errors", "people", "later_breaks")
        return replace(self, **{part: getattr(self, part)[..., units].copy() for part in parts})

    def rows(self) -> Iterator[dict[str, object]]:
        known = enters(self.values, self.weights)
        both = known & known[-1]
        broken = both & self.later_breaks
        breaks = broken.sum(axis=1)
        across = 2 * breaks > both.sum(axis=1)
        comparable = both & (across[:, None] | ~broken)
        left_out = dict(self._swaying(comparable))
        for period, (has_value, compared) in enumerate(zip(known, comparable, strict=True)):
            if period in left_out:
                compared[left_out[period]] = False
            parts = (self.values, self.weights, self.errors, self.people)
            values, weights, errors, people = (it[period][has_value] for it in parts)
            yield together(values, weights, errors, people, self.formed) | {
                "then": self._figure(period, compared),
                "now": self._figure(-1, compared),
                "compared": np.count_nonzero(compared),
                "breaks": breaks[period],
                "across_breaks": across[period],
                "left_out": self.units[left_out[period]] if period in left_out else -1,
            }

    def _figure(self, period: int, places: Flags) -> float:
        return figure(self.values[period][places], self.weights[period][places], self.formed)

    def _swaying(self, comparable: Flags) -> Iterator[tuple[int, int]]:
        """Each period in which a place's exceptional change alone moves that of all, as a wrong cell does."""
        periods = np.flatnonzero(comparable[:-1].sum(axis=1) >= FEWEST_TO_TELL)
        if self.formed == Formed.MEDIAN or not len(periods):
            return
        wholes, pulls = self._pulls(periods, comparable[periods])
        # A lesser pull is under `SWAY` of the change without it too. That rules out most periods.
        for at in np.flatnonzero(pulls.max(axis=1) > SWAY / 2 * np.abs(np.nan_to_num(wholes))):
            period, rest = periods[at], comparable[periods[at]].copy()
            own = np.where(rest, change(self.values[period], self.values[-1], self.relative), np.nan)
            with np.errstate(all="ignore"):
                low, high = usual_range(own)
            if (exceptional := (own < low) | (own > high)).any():
                most = np.where(exceptional, pulls[at], -1).argmax()
                rest[most] = False
                without, others = self._pulls(periods[[at]], rest[None])
                if pulls[at, most] > max(ALONE * others.max(), SWAY * abs(without[0])):
                    yield period, int(most)

    @np.errstate(all="ignore")
    def _pulls(self, periods: Integers, places: Flags) -> tuple[Floats, Floats]:
        """The change of `places` (periods, places) since each period, and how far it moves without each."""
        ends = np.array([periods, np.full_like(periods, -1)])
        values, weights = (np.where(places, it[ends], 0) for it in (self.values, self.weights))
        whole = (values * weights).sum(axis=2, keepdims=True)
        without = whole - values * weights
        if self.formed != Formed.SUM:
            total = weights.sum(axis=2, keepdims=True)
            whole, without = whole / total, without / (total - weights)
        whole, without = (change(it[0], it[1], self.relative) for it in (whole, without))
        return whole[:, 0], np.nan_to_num(np.abs(without - whole))

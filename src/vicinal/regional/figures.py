"""Each region's figure by period, and its change up to the current period on the same places."""

from collections.abc import Iterator
from dataclasses import dataclass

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
    rows = []
    for at, name in enumerate(dataset.values.columns):
        formed, values = formed_as(dataset, name), panel.values[..., at]
        variable = _Variable(
            values,
            np.array([weights_of(it, name, formed) for it in panel.datasets]),
            panel.errors[..., at],
            panel.population,
            panel.breaks[..., at],
            formed,
            is_relative(values, dataset.variables["unit"].iloc[at]),
        )
        for region, units in members.items():
            for period, figures in zip(panel.periods, variable.rows(units), strict=True):
                rows.append({"region": region, "period": period, "variable": name} | figures)
    table = pd.DataFrame(rows)
    return table.assign(
        left_out=np.append(dataset.ids.to_numpy(object), "")[table["left_out"].to_numpy(int)],
        margin=table["error"] * errors_per_margin(confidence),
    )[COLUMNS]


@dataclass(frozen=True)
class _Variable:
    """Arrays are (periods, places)."""

    values: Floats
    weights: Floats
    errors: Floats
    people: Floats
    breaks: Flags
    formed: Formed
    relative: bool

    def rows(self, units: Integers) -> Iterator[dict[str, object]]:
        known = enters(self.values[:, units], self.weights[:, units])
        for period, has_value in enumerate(known):
            both = units[has_value & known[-1]]
            broken = self.breaks[period + 1 :, both].any(axis=0)
            across = bool(2 * broken.sum() > len(both))
            compared = both if across else both[~broken]
            left_out = self._swaying(period, compared)
            compared = compared[compared != left_out]
            parts = (self.values, self.weights, self.errors, self.people)
            values, weights, errors, people = (it[period, units[has_value]] for it in parts)
            yield together(values, weights, errors, people, self.formed) | {
                "then": self._figure(period, compared),
                "now": self._figure(-1, compared),
                "compared": len(compared),
                "breaks": broken.sum(),
                "across_breaks": across,
                "left_out": left_out,
            }

    def _figure(self, period: int, units: Integers) -> float:
        return figure(self.values[period, units], self.weights[period, units], self.formed)

    def _swaying(self, period: int, units: Integers) -> int:
        """A place whose exceptional change alone moves that of all, as a wrong cell does; or -1."""
        if self.formed == Formed.MEDIAN or len(units) < FEWEST_TO_TELL or period == len(self.values) - 1:
            return -1
        with np.errstate(all="ignore"):
            own = change(self.values[period, units], self.values[-1, units], self.relative)
            low, high = usual_range(own)
            pulls = self._pulls(period, units)
            most = np.where((own < low) | (own > high), pulls, -1).argmax()
            rest = np.delete(units, most)
            bar = max(ALONE * self._pulls(period, rest).max(), SWAY * abs(self._change(period, rest)))
        return units[most] if pulls[most] > bar and not low <= own[most] <= high else -1

    def _change(self, period: int, units: Integers) -> float:
        return float(change(self._figure(period, units), self._figure(-1, units), self.relative))

    def _pulls(self, period: int, units: Integers) -> Floats:
        """How far the change moves without each place."""
        values, weights = (it[[[period], [-1]], units] for it in (self.values, self.weights))
        without = (values * weights).sum(axis=1, keepdims=True) - values * weights
        if self.formed != Formed.SUM:
            without /= weights.sum(axis=1, keepdims=True) - weights
        return np.nan_to_num(
            np.abs(change(without[0], without[1], self.relative) - self._change(period, units))
        )

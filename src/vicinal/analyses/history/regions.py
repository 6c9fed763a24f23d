"""Each region's figure by period, and its change up to the current period on the same places."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from vicinal.analyses.history.tables import REGIONS
from vicinal.data.change import change, is_relative, usual_range
from vicinal.data.codes import Formed
from vicinal.data.dataset import Dataset
from vicinal.data.overall import enters, figure, formed_as, weights_of
from vicinal.data.panel import Panel
from vicinal.frames import Flags, Floats, Integers

# The report's limit: more is a column of codes given as `region` by mistake.
MOST_REGIONS = 500
# A place sways a change if it moves it by this share, and by this many times what any other place does.
SWAY, ALONE = 0.25, 4
FEWEST_TO_TELL = 4


def region_table(dataset: Dataset) -> pd.DataFrame:
    panel, regions = Panel.of(dataset), dataset.places["region"].fillna("")
    members = {str(name): units for name, units in regions.groupby(regions).indices.items() if name}
    members = {"": np.arange(len(regions))} | (members if len(members) <= MOST_REGIONS else {})
    rows = []
    for at, name in enumerate(dataset.values.columns):
        formed, values = formed_as(dataset, name), panel.values[..., at]
        weights = np.array([weights_of(it, name, formed) for it in panel.datasets])
        relative = is_relative(values, dataset.variables["unit"][name])
        variable = _Variable(values, weights, panel.breaks[..., at], formed, relative)
        for region, units in members.items():
            for period, figures in zip(panel.periods, variable.rows(np.asarray(units)), strict=True):
                row = {
                    "region": region,
                    "period": period,
                    "variable": name,
                    "formed_as": str(variable.formed),
                }
                rows.append(row | figures)
    table = pd.DataFrame(rows, columns=REGIONS.names)
    return table.assign(left_out=np.append(dataset.ids, "")[table["left_out"].to_numpy(int)])


@dataclass(frozen=True)
class _Variable:
    """Arrays are (periods, places)."""

    values: Floats
    weights: Floats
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
            yield {
                "value": self._figure(period, units[has_value]),
                "n": has_value.sum(),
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

"""Which colour each place gets, and what the legend says."""

from dataclasses import dataclass

import numpy as np

from vicinal.frames import Floats, Integers
from vicinal.report import colours
from vicinal.report.measure import Measure
from vicinal.report.wording import Wording

# Codes beyond any legend's entries.
NO_RESULT, OUTSIDE = 14, 15


@dataclass(frozen=True)
class Classes:
    """`codes` gives each unit's position in `colours` and `labels`, or `NO_RESULT` or `OUTSIDE`."""

    codes: Integers
    colours: list[str]
    labels: list[str]
    no_result: str

    @property
    def legend(self) -> dict[str, object]:
        return {"colours": self.colours, "labels": self.labels, "no_result": self.no_result}


def value_classes(say: Wording, shown: Floats, measure: Measure) -> Classes:
    """Classes with about as many places each."""
    present = np.sort(shown[np.isfinite(shown)])
    steps = len(colours.RAMP)
    distinct = np.unique(present)
    lows = (
        distinct if len(distinct) <= steps else np.unique(present[np.arange(steps) * len(present) // steps])
    )
    if 0 < len(lows) < min(steps, len(distinct)) and distinct[1] not in lows:
        # A value that most places share, often zero, keeps a class to itself.
        lows = np.sort(np.append(lows, distinct[1]))
    codes = np.where(np.isfinite(shown), np.searchsorted(lows, shown, side="right") - 1, NO_RESULT)
    ramp = [colours.RAMP[round(step)] for step in np.linspace(0, steps - 1, len(lows))]
    labels = value_labels(say, shown, codes, len(ramp), measure)
    return Classes(codes.astype(np.uint8), ramp, labels, say("legend.no_data"))


def value_labels(say: Wording, shown: Floats, codes: Integers, count: int, measure: Measure) -> list[str]:
    """The least and greatest of these values in each of `count` classes; nothing for an empty one."""
    labels = [""] * count
    used = np.unique(codes[codes < count]).tolist()
    for code in used:
        members = shown[codes == code]
        low, high = members.min(), members.max()
        top = say.quantity(high, measure if code == used[-1] else measure.in_cells)
        bottom = say.quantity(low, measure if measure.is_money else Measure("", measure.places))
        labels[code] = top if low == high else say("format.range", low=bottom, high=top)
    return labels

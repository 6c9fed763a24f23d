"""What the report says of hot and cold spots. Readers get those of the ranks."""

from functools import cached_property

import numpy as np

from vicinal.analyses.autocorrelation.chapter import LOCAL_METHODS
from vicinal.data.codes import Spot
from vicinal.report.areas import Area
from vicinal.report.chapter import Chapter, Field, Parts
from vicinal.report.results import Indicator


class HotSpotsChapter(Chapter):
    columns = {"hot_spots": ["id", "variable", "rank_spot"]}

    @cached_property
    def spots(self) -> np.ndarray:
        return self.results.column("hot_spots", "rank_spot", Spot.NOT_TESTED)

    def indicator(self, indicator: Indicator, area: Area) -> Parts[str]:
        hot, cold = (np.count_nonzero(self.spots[indicator.position] == it) for it in (Spot.HOT, Spot.COLD))
        if hot or cold:
            yield self.say("indicator.spots", hot=hot, cold=cold)

    def methods(self) -> Parts[str]:
        yield LOCAL_METHODS, self.say("methods.spots_text")

    def references(self) -> list[str]:
        return self.cited()

    def fields(self) -> Parts[Field]:
        for name, row in zip(self.results.indicators, self.spots, strict=True):
            yield 30, Field(f"{name}_spot", row)

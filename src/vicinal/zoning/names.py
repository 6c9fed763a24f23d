"""What a zone is called. The report uses this too, so it loads no statistics."""

from collections.abc import Callable, Iterable
from itertools import groupby

import numpy as np
import pandas as pd

from vicinal.frames import Floats, Integers

# Readers can place about so many of a map's largest places.
WELL_KNOWN = 100


class Gazetteer:
    """`places` is indexed by id, with `name` and `region`. `population` is NaN where unknown."""

    def __init__(self, places: pd.DataFrame, population: Floats) -> None:
        names = places["name"].fillna("").astype(str)
        self.names = np.where(names != "", names, places.index.astype(str))
        self.regions = places["region"].fillna("").astype(str).to_numpy()
        self.sizes = np.nan_to_num(population)
        is_large = pd.Series(population).rank(ascending=False).to_numpy() <= WELL_KNOWN
        self.is_plain = ((names != "") & ~names.duplicated(keep=False)).to_numpy()
        self.is_known = self.is_plain & is_large
        self.has_regions = len(set(self.regions) - {""}) > 1

    def main_places(self, members: Integers, count: int) -> Integers:
        """The most populous. Among equals, and without a population, the first."""
        return members[np.argsort(-self.sizes[members], kind="stable")[:count]]

    def name(
        self,
        main: Integers,
        listing: Callable[[Iterable[str]], str] = ", ".join,
        region: Callable[[str], str] = str,
    ) -> str:
        """Regions follow in brackets, unless all names are unique and the first is well known."""
        if not self.has_regions or (self.is_known[main[0]] and self.is_plain[main].all()):
            return listing(self.names[main].tolist())
        regions, parts = self.regions[main].tolist(), []
        together = sorted(main, key=lambda unit: regions.index(self.regions[unit]))
        for own, units in groupby(together, self.regions.__getitem__):
            parts += self.names[list(units)].tolist()
            parts[-1] += f" ({region(own)})" if own and region(own) != parts[-1] else ""
        return listing(parts)

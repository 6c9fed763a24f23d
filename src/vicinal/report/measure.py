"""How the values of one indicator are written: with its unit, and with the same decimals throughout."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Self

import numpy as np

from vicinal.frames import Floats

LEAST_DIGITS, USUAL_DIGITS, MOST_DIGITS = 2, 3, 4
# A longer unit is written once, beside the indicator's name, and not in every cell.
SHORT_UNIT = 6
SIGN_AND_REST = re.compile(r".($|/| p[ae]r )")


@dataclass(frozen=True)
class Measure:
    """`places` decimals, except that every value keeps two to four digits and all those before the point."""

    unit: str = ""
    places: int = 0

    @classmethod
    def of(cls, values: Floats, unit: str = "") -> Self:
        """Three digits for a typical value, but no more decimals than the data have."""
        sizes = np.abs(values[np.isfinite(values) & (values != 0)])
        if not sizes.size:
            return cls(unit)
        wanted = max(0, USUAL_DIGITS - 1 - int(np.floor(np.log10(np.median(sizes)))))
        exact = (places for places in range(wanted) if np.allclose(sizes.round(places), sizes, 1e-9, 0))
        return cls(unit, next(exact, wanted))

    @property
    def is_money(self) -> bool:
        """The unit is a currency sign, which stands where the language puts it, and perhaps "per" what."""
        return bool(SIGN_AND_REST.match(self.unit)) and unicodedata.category(self.unit[0]) == "Sc"

    @property
    def long_unit(self) -> str:
        return self.unit if len(self.unit) > SHORT_UNIT else ""

    @property
    def in_cells(self) -> "Measure":
        return Measure("", self.places) if self.long_unit else self

    @property
    def of_margins(self) -> "Measure":
        """A margin follows its value, which has the unit."""
        return Measure("", self.places)

    def rounded(self, values: Floats | float) -> Floats:
        """As they are shown, so that sentences, legends and the explorer never differ in a last digit."""
        with np.errstate(all="ignore"):
            before = np.floor(np.log10(np.abs(values))) + 1
            places = np.minimum(np.maximum(self.places, LEAST_DIGITS - before), MOST_DIGITS - before)
            scale = 10.0 ** np.maximum(places, 0)
            rounded = np.rint(values * scale) / scale
        return np.where(np.isfinite(rounded), rounded, values)

"""Years, quarters, months and days. Tables spell them 2013, 2013-Q2, 2013-04 and 2013-04-01."""

import re
from dataclasses import dataclass
from datetime import date
from enum import StrEnum


class Frequency(StrEnum):
    YEAR = "year"
    QUARTER = "quarter"
    MONTH = "month"
    DAY = "day"


@dataclass(frozen=True, order=True)
class Period:
    """
    >>> period = read_period("2013-Q3")
    >>> str(period), period.time
    ('2013-Q3', 2013.5)
    """

    start: date
    frequency: Frequency

    def __str__(self) -> str:
        if self.frequency == Frequency.QUARTER:
            return f"{self.start.year}-Q{(self.start.month + 2) // 3}"
        return self.start.isoformat()[: {Frequency.YEAR: 4, Frequency.MONTH: 7}.get(self.frequency)]

    @property
    def time(self) -> float:
        """Its start, in years."""
        return self.start.year + (self.start.month - 1) / 12 + (self.start.day - 1) / 365.25


def read_period(text: str) -> Period | None:
    """The period that a whole text spells, if it is one."""
    if found := re.fullmatch(r"(\d{4})-?Q([1-4])", text):
        return Period(date(int(found[1]), 3 * int(found[2]) - 2, 1), Frequency.QUARTER)
    for frequency, rest in ((Frequency.YEAR, "-01-01"), (Frequency.MONTH, "-01"), (Frequency.DAY, "")):
        try:
            return Period(date.fromisoformat((text + rest).removesuffix(" 00:00:00")), frequency)
        except ValueError:
            continue
    return None

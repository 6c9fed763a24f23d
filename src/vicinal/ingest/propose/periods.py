"""Recognise periods in cells and names, and choose the latest."""

import re
from collections.abc import Mapping

import pandas as pd

YEAR = r"(?:^|\D)((?:19|20)\d\d)(?:\D|$)"
FULL_PERIOD = 0.9
# A column is no year in progress, but late countries are often missing from it.
FULL_COLUMN = 0.8


def split_period(text: str) -> tuple[str, str]:
    """A name without its year, and the year. A name with several years has none."""
    years = set(re.findall(r"(?<![\d$€£])(?:19[5-9]|20[0-4])\d(?!\d)", text))
    if len(years) != 1:
        return text, ""
    year = years.pop()
    return text.replace(year, ""), year


def latest(filled: Mapping[str, int], least: float = FULL_PERIOD) -> str:
    """The latest period, unless it has far fewer values than another, as a year in progress does."""
    full = [period for period, count in filled.items() if count >= least * max(filled.values())]
    month_first = any(re.match(r"\d{4}|\d\d?\D(1[3-9]|[23]\d)\D", period) for period in filled)
    # Quarters sort as text.
    dated = ["" if re.search(r"(?i)q\d|\dq", period) else period for period in full]
    dates = pd.to_datetime(dated, errors="coerce", format="mixed", dayfirst=not month_first, utc=True)
    days = dict(zip(full, dates.day_of_year.fillna(0), strict=True))
    return max(full, key=lambda period: (re.findall(YEAR, period), days[period], len(period), period))

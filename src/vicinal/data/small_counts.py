"""What is a small count, in a column of numbers or behind a rate."""

import re

import numpy as np

from vicinal.frames import Flags, Floats

FEW = 5
# A few cells may be wrong, or split by a crosswalk.
NEARLY_ALL = 0.9
PER = re.compile(r"(?:per|pour|par|/)\D*?(1(?:[\s.,']?0){2,6})(?!\d)", re.IGNORECASE)


def nearly_all(holds: Flags, among: Flags) -> bool:
    return bool(among.any() and holds[among].mean() >= NEARLY_ALL)


def is_small(counts: Floats, least: int = FEW) -> Flags:
    """Above zero and below `least`, whatever floating point makes of a difference."""
    return np.asarray((counts > 1e-6) & (counts < least - 1e-6))


def looks_counted(values: Floats) -> bool:
    return nearly_all((values >= 0) & (np.floor(values) == values), ~np.isnan(values))


def rate_scale(unit: str) -> float:
    """Of how many a rate in this unit is given, or 0.

    >>> [rate_scale(unit) for unit in ("%", "per 100,000 residents", "per km²")]
    [100.0, 100000.0, 0.0]
    """
    if found := PER.search(unit):
        return float(re.sub(r"\D", "", found[1]))
    return 100.0 if "%" in unit else 1000.0 if "‰" in unit else 0.0


def few_behind(rates: Floats, scale: float, population: Floats, least: int = FEW) -> Flags:
    """Where a rate of the whole population would be of few, or of all but a few. Growth is no such rate."""
    if not nearly_all(rates >= 0, ~np.isnan(rates)):
        return np.zeros(rates.shape, bool)
    cases = np.where(rates > 0, np.maximum(1, np.round(rates / scale * population)), 0)
    is_share = nearly_all(rates <= scale, ~np.isnan(rates))
    return is_small(cases, least) | (is_small(population - cases, least) & is_share)

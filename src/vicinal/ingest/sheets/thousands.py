"""Signs that the mark in 2.033 groups thousands, where no single cell of its column can show it."""

import numpy as np

from vicinal.frames import Floats
from vicinal.ingest.formats.cells import Cells

THOUSAND = 1000
FAR_SMALLER = 10
# A few bare numbers among padded decimals may be sentinels, or corrections made by hand.
FEWEST_BARE = 5
# Nine in ten such numbers need all three decimals.
FULL_SHARE = 2 / 3


def shown_decimals(cells: Cells) -> set[str]:
    """The decimal marks that a column proves: by one cell such as 0,5, or by 987 beside 1.230."""
    numerals = cells.numerals
    if numerals.shown_decimals or not numerals.ambiguous.any():
        return numerals.shown_decimals
    bare = _bare(cells)
    for decimal, other in (".,", ",."):
        small = numerals.read(decimal)[numerals.ambiguous]
        if len(bare) >= FEWEST_BARE and _padded(small) and np.median(bare) > np.median(np.abs(small)):
            return {other}
    return set()


def look_grouped(cells: Cells, decimal: str) -> bool:
    """Whether 987 stands among cells such as 1.234 that would be odd under another column's `decimal`.

    Head counts in the publisher's style do this beside coordinates from other software.
    """
    bare, small = _bare(cells), cells.numerals.read(decimal)[cells.numerals.ambiguous]
    return len(bare) > 0 and bool(_padded(small) or np.median(bare) > FAR_SMALLER * np.median(np.abs(small)))


def _bare(cells: Cells) -> Floats:
    """The sizes of the numbers below 1,000 that have no mark, and are neither zero nor a likely sentinel."""
    numerals = cells.numerals
    bare = numerals.point[(numerals.point == numerals.comma) & ~np.isin(numerals.point, [0, -99, -999])]
    return np.abs(bare[np.abs(bare) < THOUSAND])


def _padded(small: Floats) -> bool:
    """Whether three decimals end in a zero, as 1.230 does. Whatever writes that writes 987 as 987.000."""
    return bool(np.abs(small).max() < THOUSAND and (np.round(small * THOUSAND) % 10 == 0).any())


def may_be_thousandths(cells: Cells, values: Floats) -> str:
    """Whether "all" or "some" of `values`, one for each text, could be misread whole numbers, or "".

    A spreadsheet in another language misreads them too, and then stores 2.030 as 2.03 and 2.000 as 2.
    """
    used = np.abs(values) > 0
    sizes = np.abs(values[used])
    broken = sizes[sizes != np.trunc(sizes)] * THOUSAND
    if not len(broken) or broken.min() < THOUSAND or ((sizes >= THOUSAND) & (sizes < THOUSAND**2)).any():
        return ""
    whole = np.round(broken)
    if not np.allclose(broken, whole, rtol=1e-12) or np.mean(whole % 10 > 0) < FULL_SHARE:
        return ""
    return "all" if cells.numerals.ambiguous[used].all() else "some"

"""Units as the report's language writes them."""

import re

from vicinal.report.wording import Wording

# "Pounds" alone may be a weight.
CURRENCIES = {
    "$": r"(?:US ?)?dollars?|USD|US ?\$",
    "€": r"euros?|EUR",
    "£": r"pounds sterling|GBP",
    "¥": r"yen|JPY",
}
PER = re.compile(r"per (1(?:,?0)+)")
WORDS = {"per head": "unit.per_head", "years": "unit.years"}


def worded_unit(say: Wording, unit: str) -> str:
    """A currency becomes its sign, and the units that `init` writes are translated. Others stay.

    >>> [worded_unit(Wording("nl"), unit) for unit in ("per 1,000", "USD per jaar", "km²")]
    ['per 1.000', '$ per jaar', 'km²']
    """
    if found := PER.fullmatch(unit):
        return say("unit.per", scale=int(found[1].replace(",", "")))
    for sign, names in CURRENCIES.items():
        unit = re.sub(rf"(?i)^(?:{names})(?=$|/| p[ae]r )", sign, unit)
    return say(WORDS[unit]) if unit in WORDS else unit

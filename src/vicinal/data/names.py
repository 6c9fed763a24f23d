"""What the name of a column or indicator says."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from vicinal.frames import Floats

# Indicators whose value for a region does not follow from its places' values.
KINDS = {
    "quantile": r"\b(\w*([qk]u|kw|cu)art[ií]e?l\w*|\w*(centie?l|[zc]entil|[qk]uantil|quintil)\w*"
    r"|d[eé][cz]ie?l\w*|q ?[13])\b",
    "median": r"\b\w*m[eé]diaa?n\w*",
    "index": r"\b(\w*index|[ií]ndices?|gini)\b",
}
# What stands in for a population without being one.
UNIVERSES = re.compile(
    r"(households|ménages|huishoudens|haushalte|hogares|taxpayers|contribuenti|contribuables|aangiften"
    r"|electorate|(civilian )?labou?r force)"
)
LIVING_STANDARD = re.compile(
    r"incomes?\b|revenus?\b|inkomen\b|einkommen\b|reddito|poverty|pauvret|armoede|armut"
)
FEWEST_SERIALS, NEARLY_ALL = 10, 0.9
PERCENT = ("pct", "perc", "percent", "percentage")
SPELT = dict.fromkeys(PERCENT, "%") | {"km2": "km²", "m2": "m²"}
SPELT |= {it: it.upper() for it in ("gdp", "gva", "pib", "bbp", "bip", "neet", "eu", "co2")}


def readable(name: str) -> str:
    """A name as words, for an indicator without a label. A code in capitals stays as its source has it.

    >>> readable("pct_65_plus"), readable("gdp_per_km2"), readable("MeanAge"), readable("HC01_EST")
    ('% 65+', 'GDP per km²', 'Mean Age', 'HC01_EST')
    """
    if name.isupper():
        return name
    name = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z]|\d+[A-Z])|(?<=\d)(?=[A-Z][a-z])", "_", name)
    words = " ".join(SPELT.get(word.lower(), word) for word in name.split("_") if word)
    return re.sub(r"(?<=\d) plus\b", "+", words) or name


def without_serials(names: Sequence[str]) -> dict[str, str]:
    """Where nearly every name ends in a number of its own, the names without it, if they stay apart.

    >>> names = [f"{stem}_{at}" for at, stem in enumerate("aabcdefghi")]
    >>> [without_serials(names)[it] for it in ("a_0", "b_2")], without_serials(["under_18", "age"])
    (['a_0', 'b'], {'under_18': 'under_18', 'age': 'age'})
    """
    parts = [found for name in names if (found := re.fullmatch(r"(.+)_(\d{1,3})", name))]
    stems = Counter([*names, *(it[1] for it in parts)])
    numbered = len({it[2] for it in parts}) >= max(FEWEST_SERIALS, NEARLY_ALL * len(names))
    return {it: it for it in names} | {it[0]: it[1] for it in parts if numbered and stems[it[1]] == 1}


def is_percentage(name: str, values: Floats) -> bool:
    """The name says so, and the values are not fractions of one.

    >>> is_percentage("pct_foreign", np.array([0.5, 12])), is_percentage("pct_foreign", np.array([0.12]))
    (True, False)
    """
    sizes = np.abs(values)
    return bool({*PERCENT} & {*name.lower().split("_")} and (sizes > 1).any() and not (sizes > 100).any())


def spaced_words(name: str) -> str:
    """The words "area key 2" for "AreaKey2" or "AREA_KEY_2"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)|[_\s]+", " ", name).casefold()


def kind_of(*names: str) -> str:
    """What the first of an indicator's label, name and column to say so calls it, or "".

    >>> kind_of("Income", "MS_MEDIAN"), kind_of("Premier quartile"), kind_of("Mean age")
    ('median', 'quantile', '')
    """
    found = (kind for name in names for kind, words in KINDS.items() if re.search(words, spaced_words(name)))
    return next(found, "")

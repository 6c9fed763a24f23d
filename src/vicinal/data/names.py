"""What the name of a column or indicator says."""

import re

# Indicators whose value for a region does not follow from its places' values.
KINDS = {
    "quantile": r"\b(\w*([qk]u|kw|cu)art[ií]e?l\w*|\w*(centie?l|[zc]entil|[qk]uantil|quintil)\w*"
    r"|d[eé][cz]ie?l\w*|q ?[13])\b",
    "median": r"\b\w*m[eé]diaa?n\w*",
    "index": r"\b(\w*index|[ií]ndices?|gini)\b",
}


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

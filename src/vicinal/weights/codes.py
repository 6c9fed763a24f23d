"""Finding the units that a GAL file or a list of links names."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from vicinal.frames import Integers

# For each of some distinct codes, its position among the map's codes, or -1.
Matcher = Callable[[list[str], list[str]], Integers]


def match_exactly(codes: list[str], known: list[str]) -> Integers:
    """The `Matcher` of the library, where identifiers are taken as they are written."""
    positions = {code: position for position, code in enumerate(known)}
    return np.array([positions.get(code, -1) for code in codes], dtype=np.int64)


def positions_of(codes: Iterable[object], ids: Iterable[object], match: Matcher) -> Integers:
    """The position of each code in `ids`, or -1. Both are compared as text, without padding."""
    which, distinct = pd.factorize(pd.Index(_texts(codes), dtype="str"))
    return match(distinct.tolist(), _texts(ids))[which]


def _texts(codes: Iterable[object]) -> list[str]:
    return [str(code).strip() for code in codes]

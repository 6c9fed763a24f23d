"""Finding the units that a GAL file or a list of links names."""

from collections.abc import Iterable

import pandas as pd

from vicinal.frames import Integers
from vicinal.ingest.codes import as_texts, match_codes


def positions_of(codes: Iterable[object], ids: pd.Index) -> Integers:
    """The position of each code in `ids`, or -1. Codes match as they do when a table is joined."""
    which, distinct = pd.factorize(pd.Index([str(code).strip() for code in codes], dtype="str"))
    return match_codes(as_texts(distinct), as_texts(map(str, ids)))[which]

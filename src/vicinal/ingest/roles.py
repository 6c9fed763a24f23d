"""Which numeric columns measure nothing, and which only measure size."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vicinal.frames import Floats
from vicinal.ingest.cells import Cells
from vicinal.ingest.codes import fold_codes
from vicinal.ingest.layout import are_years
from vicinal.ingest.reasons import Reason

CODE_WORDS = {"id", "fid", "gid", "oid", "uid", "objectid", "geoid", "key", "fips", "zip", "postcode", "iso"}
CODE_WORDS |= {
    "code",
    "cd",
    "cod",
    "codice",
    "codigo",
    "código",
    "kod",
    "schlüssel",
    "rownum",
    "unnamed",
    "date",
}
PERIOD_WORDS = {"year", "yr", "jaar", "jahr", "année", "annee", "anno", "año", "ano", "period", "time"}
GEOMETRY = re.compile(
    r"(?i)shape_*(st)?(area|len\w*|le_\d)|st_(area|length)\w*|perimeter|lat(itude)?|lon(g|gitude)?|lng"
    r"|(x|y)_?(coord|cent)\w*|(point|coord|centroid)_?(x|y)|easting|northing|intpt(lat|lon)\d*"
)
SHORTEST_COUNTER = 5
MOSTLY = 0.8
FEWEST_PAIRS = 5
SAMPLED_ROWS = 500
SAMPLED_UNITS = 10_000
# A column measures size when it grows nearly in proportion to population and follows it closely enough.
SIZE_ELASTICITY = 0.6
SURE_RANK_CORRELATION = 0.85
# Whole numbers may be sparse counts. Either pair of rank and linear correlation will do for them.
COUNT_CORRELATIONS = [(0.7, 0.5), (0.35, 0.8)]
BALANCE_RANK_CORRELATION = 0.35


def name_words(name: str) -> set[str]:
    """{"area", "key"} for "AreaKey" or "AREA_KEY_2"."""
    return set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def non_measure(name: str, cells: Cells, codes: pa.Array) -> str:
    """Why a column of numbers is no variable, or "". `codes` holds the unit code of each row."""
    if GEOMETRY.fullmatch(name):
        return Reason.GEOMETRY
    numbers = cells.numerals.point[cells.numerals.number]
    if not len(numbers) or (numbers % 1 != 0).any():
        return ""
    words = name_words(name)
    period = are_years(numbers) and (len(numbers) == 1 or (words & PERIOD_WORDS and len(words) == 1))
    if words & CODE_WORDS or period or _zero_padded(cells) or _follows_codes(cells, codes):
        return Reason.CODE
    return Reason.COUNTER if is_counter(cells) else ""


def is_counter(cells: Cells) -> bool:
    """Whether the rows hold 0, 1, 2 ... or 1, 2, 3 ..., in any order."""
    if len(cells.texts) != len(cells.index) or len(cells.index) < SHORTEST_COUNTER:
        return False
    numbers = np.sort(cells.numerals.point)
    return bool(numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())


def scales_with(values: Floats, population: Floats) -> bool:
    """Whether a column is a head count, a total or a balance of them, such as net migration.

    Density grows with population too, but loosely, and it does not peak in the largest places.
    """
    both = np.flatnonzero(~np.isnan(values) & (population > 0))
    both = both[:: max(len(both) // SAMPLED_UNITS, 1)]
    sizes, population = np.abs(values[both]), population[both]
    some = sizes > 0
    if some.sum() < FEWEST_PAIRS or np.ptp(sizes[some]) == 0 or np.ptp(population[some]) == 0:
        return False
    spread = np.cov(np.log(sizes[some]), np.log(population[some]))
    if spread[0, 1] < SIZE_ELASTICITY * spread[1, 1]:
        return False
    by_rank = np.corrcoef(pd.Series(sizes).rank(), pd.Series(population).rank())[0, 1]
    if by_rank >= SURE_RANK_CORRELATION or (sizes % 1 > 0).any():
        return bool(by_rank >= SURE_RANK_CORRELATION)
    if (values < 0).any():
        return bool(by_rank >= BALANCE_RANK_CORRELATION)
    linear = np.corrcoef(sizes / sizes.max(), population / population.max())[0, 1]
    return any(by_rank >= rank and linear >= straight for rank, straight in COUNT_CORRELATIONS)


def _zero_padded(cells: Cells) -> bool:
    return bool(cells.matching(r"^0\d+$").any())


def _follows_codes(cells: Cells, codes: pa.Array) -> bool:
    """Whether the column repeats the unit's code, or the start of it as the codes of provinces do."""
    rows = np.arange(0, len(codes), max(len(codes) // SAMPLED_ROWS, 1))
    own = fold_codes(cells.texts.take(cells.index[rows])).to_pylist()
    digits = fold_codes(pc.replace_substring_regex(codes.take(rows), r"^\D+", "")).to_pylist()
    pairs = list(zip(own, digits, strict=True))
    if np.mean([text == code for text, code in pairs]) >= MOSTLY:
        return True
    return len(set(own)) > 2 and all(text and code.startswith(text.rstrip("0")) for text, code in pairs)

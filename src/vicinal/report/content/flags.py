"""The publisher's flags, in the readers' words."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from vicinal.data.codes import Flag
from vicinal.report.chapter import CellNote
from vicinal.report.content.absences import WITHHELD
from vicinal.report.content.cells import columns, flag_words, indicator_cell, listing_table, number_cell
from vicinal.report.document import Block, Cell
from vicinal.report.results import Results
from vicinal.report.wording import Wording

# Each note costs the page a byte for every value.
MOST_MARKS = 12


def flag_notes(results: Results, say: Wording) -> Iterator[CellNote]:
    """For the profile. The rarest of many marks share one note."""
    table = results.current("flags")
    # These are given as the reason why the value is absent.
    table = table[~(table["flag"].isin(WITHHELD) & np.isnan(results.values[results.cells(table)]))]
    marks = Counter(flag for flag in table["flag"] if flag not in {*Flag})
    rare = {mark for mark, _ in marks.most_common()[MOST_MARKS:]}
    words = {flag: say("flag.rare") if flag in rare else flag_words(say, flag) for flag in set(table["flag"])}
    for text, rows in table.groupby(table["flag"].map(words)):
        where = np.zeros(results.values.shape, bool)
        where[results.cells(rows)] = True
        yield CellNote(str(text), where)


def flag_table(results: Results, say: Wording, most: int) -> list[Block]:
    """How many places have each flag."""
    table = results.current("flags")
    counts = Counter(zip(table["variable"], table["flag"], strict=True))
    order = sorted(counts, key=lambda pair: (results.indicators[pair[0]].position, pair[1]))
    rows = [
        [
            indicator_cell(results.indicators[name]),
            Cell(flag_words(say, flag)),
            number_cell(say, counts[name, flag]),
        ]
        for name, flag in order[:most]
    ]
    heads = columns(say, "indicator", "flag", "#flag_count")
    return [listing_table(say, say("flag.title"), heads, rows, len(order), "flags")] if rows else []

"""The columns of this package's tables, which are gathered in blocks of rows and become frames once."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

# Text is one value per block; numbers and flags are one per block or one per row. `id` holds positions.
Block = Mapping[str, Any]
Columns = Mapping[str, type]

_KEY = {"variable": object, "test": str}
_CHANGE = {"id": object, "old_value": float, "new_value": float, "step": int}
_RESULT = {"found": bool, "bound": str, "cap": float}

COLUMNS: dict[str, Columns] = {
    "resistance": {
        **_KEY,
        "search": str,
        **dict.fromkeys(["units", "p_before", "p_after"], float),
        **dict.fromkeys(["goal", "alternative"], str),
        **_RESULT,
        **dict.fromkeys(["z_before", "z_after"], float),
        "reason": str,
    },
    "witnesses": {**_KEY, "search": str, **_CHANGE},
    "worst_case": {
        **_KEY,
        "goal": str,
        **dict.fromkeys(["units", "share"], float),
        **_RESULT,
        **dict.fromkeys(["breakdown_at_least", "breakdown_at_most", "p_before", "p_after"], float),
        "permutations": int,
        "start": str,
        "reason": str,
    },
    "worst_case_witnesses": {**_KEY, "goal": str, **_CHANGE},
    "rearrangements": {**_KEY, "goal": str, "id": object, "value": float},
    "hairs": {
        **_KEY,
        "curve": str,
        "id": object,
        **dict.fromkeys(["shift", "shift_sd", "value", "z_score", "p_value"], float),
        "decisive": bool,
    },
    "sensitivity": {
        "subject": str,
        "variable": object,
        "id": object,
        **dict.fromkeys(["setting", "result"], str),
        "holds": bool,
        **dict.fromkeys(["statistic", "z_score", "p_value"], float),
    },
    "extremes": {
        "variable": object,
        "id": object,
        **dict.fromkeys(["value", "neighbours_value"], float),
        "step": int,
        **dict.fromkeys(["statistic_without", "p_without"], float),
    },
}
ABSENT = {float: np.nan, int: 0, bool: False}
NO_UNIT = np.array([-1])


def to_tables(
    rows: Iterable[tuple[str, Block]], names: Iterable[str], ids: pd.Index
) -> dict[str, pd.DataFrame]:
    """The named tables, from blocks that each come with the name of their table."""
    blocks = defaultdict(list)
    for name, block in rows:
        blocks[name].append(block)
    return {name: _to_frame(blocks[name], COLUMNS[name], ids) for name in names}


def _to_frame(blocks: Sequence[Block], columns: Columns, ids: pd.Index) -> pd.DataFrame:
    """A block has as many rows as it has `id`s, or else one. The position -1 stands for no unit."""
    sizes = np.array([len(block.get("id", NO_UNIT)) for block in blocks], dtype=np.int64)
    stops = np.cumsum(sizes).tolist()
    spans = list(map(slice, [0, *stops], stops))

    def numbers(name: str, kind: type, absent: object) -> Any:
        column = np.full(sizes.sum(), absent, dtype=kind)
        for block, span in zip(blocks, spans, strict=True):
            if name in block:
                column[span] = block[name]
        return column

    frame = {}
    for name, kind in columns.items():
        if name == "id":
            positions = numbers(name, int, -1)
            frame[name] = (ids.append(pd.Index([""])) if (positions < 0).any() else ids).take(positions)
        elif kind in (str, object):
            labels = [block.get(name, "") for block in blocks]
            index = pd.Index(labels, dtype="str" if kind is str or not labels else None, tupleize_cols=False)
            frame[name] = index.repeat(sizes)
        else:
            frame[name] = numbers(name, kind, ABSENT[kind])
    return pd.DataFrame(frame, copy=False)

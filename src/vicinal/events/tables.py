"""The published tables of events."""

import numpy as np
import pandas as pd

from vicinal.data.panel import Panel
from vicinal.events.detection import EVENT, KINDS, STATUSES, UNUSUAL, Judgement


def events_table(panel: Panel, found: Judgement) -> pd.DataFrame:
    """events.csv: the latest period first, and within it the highest score."""
    cells = np.nonzero(found.statuses >= UNUSUAL)
    order = np.lexsort((-found.scores[cells], -cells[0]))
    cells = periods, places, variables = tuple(axis[order] for axis in cells)
    return pd.DataFrame(
        {
            "id": panel.current.ids[places],
            "period": np.array(panel.periods, object)[periods],
            "variable": panel.current.values.columns[variables],
            "kind": KINDS[found.kinds[cells]],
            "value": panel.values[cells],
            "expected": found.expected[cells],
            "score": found.scores[cells],
            "status": STATUSES[found.statuses[cells]],
        }
    )


def counts_table(panel: Panel, found: Judgement) -> pd.DataFrame:
    """event_counts.csv"""
    index = pd.MultiIndex.from_product(
        [panel.periods, panel.current.values.columns], names=["period", "variable"]
    )
    counts = {"tested": found.statuses > 0, "events": found.statuses == EVENT}
    return pd.DataFrame({name: it.sum(axis=1).ravel() for name, it in counts.items()}, index).reset_index()

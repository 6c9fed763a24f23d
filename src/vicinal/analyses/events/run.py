"""Every value against its place's past and its neighbours' movement."""

import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.data.panel import Panel
from vicinal.events.detection import judge
from vicinal.events.tables import counts_table, events_table


def run(dataset: Dataset, points: pd.DataFrame) -> dict[str, pd.DataFrame]:
    found = judge(panel := Panel.of(dataset), points)
    return {"events": events_table(panel, found), "event_counts": counts_table(panel, found)}

"""The periods put together."""

import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.data.overall import overall_figures


def run(
    dataset: Dataset, verdicts: pd.DataFrame, earlier_verdicts: pd.DataFrame | None = None
) -> dict[str, pd.DataFrame]:
    now = verdicts[["variable", "rank_moran", "verdict"]].assign(period=dataset.period)
    figures = overall_figures(dataset)
    history = figures.merge(pd.concat([earlier_verdicts, now]), "left", ["variable", "period"])
    return {"history": history.sort_values("variable", kind="stable", ignore_index=True)}

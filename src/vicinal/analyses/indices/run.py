"""Each index that the study names."""

from collections.abc import Mapping

import pandas as pd

from vicinal.analyses.indices.settings import Index
from vicinal.analyses.indices.tables import TABLES
from vicinal.data.dataset import Dataset
from vicinal.scoring.api import composite_index


def run(
    dataset: Dataset, settings: Mapping[str, Index], confidence: float, seed: int
) -> dict[str, pd.DataFrame]:
    scores, weights = [], []
    for name, it in settings.items():
        found = composite_index(
            dataset, up=it.up, down=it.down, weights=it.weights, confidence=confidence, seed=seed
        )
        scores.append(found.scores.reset_index(names="id").assign(index=name))
        weights.append(found.weights.reset_index().assign(index=name))
    return {
        table.name: pd.concat(frames, ignore_index=True)[table.names]
        for table, frames in zip(TABLES, (scores, weights), strict=True)
    }

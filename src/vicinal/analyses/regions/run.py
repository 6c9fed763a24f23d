"""The study's regions, unless they are too many to be any."""

import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.data.thresholds import MOST_REGIONS
from vicinal.regional.figures import region_table


def run(dataset: Dataset, confidence: float) -> dict[str, pd.DataFrame]:
    regions = dataset.places["region"]
    too_many = regions[regions != ""].nunique() > MOST_REGIONS
    return {"regions": region_table(dataset, None if too_many else regions, confidence)}

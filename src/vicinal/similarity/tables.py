"""Each place's similar places, and where it differs from them."""

import numpy as np
import pandas as pd

from vicinal.covariance.rows import UnusableDataError
from vicinal.data.codes import Reason
from vicinal.data.dataset import Dataset
from vicinal.data.joint import Joint
from vicinal.errors import some
from vicinal.similarity.differences import names_of, widest_gaps
from vicinal.similarity.metric import coordinates
from vicinal.similarity.search import Nearest, nearest

SIMILAR_PLACES = 5
# Of the joint variables. With fewer, a place would be matched on guesses.
LEAST_PRESENT = 0.5


def find_similar(joint: Joint, k: int) -> Nearest:
    """Only complete places are offered, since filled gaps look average and would suit everyone."""
    if joint.values.columns.empty:
        reasons = joint.variables["reason"]
        listed = some(f"{name}: {reason}" for name, reason in reasons.items())
        raise UnusableDataError(f"No variable can be used ({listed}). Add others.", Reason(reasons.iloc[0]))
    points, present = coordinates(joint.values), joint.values.notna().to_numpy().mean(axis=1)
    complete = present == 1
    return nearest(points, min(k, int(complete.sum()) - 1), present >= LEAST_PRESENT, complete)


def similar_table(dataset: Dataset, joint: Joint, found: Nearest) -> pd.DataFrame:
    """k rows per place, or one with the reason why it has none."""
    listed = found.rows >= 0
    reasons = np.array(["", Reason.INCOMPLETE.value, Reason.APPROXIMATE.value, Reason.MISSING.value], object)
    reason = np.select([~listed[:, 0], ~found.exact, joint.values.isna().any(axis=1)], [3, 2, 1])
    places, orders = np.nonzero(listed | (np.arange(listed.shape[1]) == 0))
    has_one = listed[places, orders]
    return pd.DataFrame(
        {
            "id": dataset.ids[places],
            "similar_id": pd.Series(dataset.ids[found.rows[places, orders]]).convert_dtypes().where(has_one),
            "order": pd.Series(orders + 1, dtype="Int64").where(has_one),
            "distance": found.distances[places, orders],
            "differs_most": names_of(joint)[widest_gaps(dataset, joint, found.rows)[places, orders]],
            "reason": reasons[reason[places]],
        }
    )

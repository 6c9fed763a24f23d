"""The similar places of the joint variables."""

import pandas as pd

from vicinal.analyses.similar.tables import DIFFERENCES, SIMILAR
from vicinal.covariance.rows import UnusableDataError
from vicinal.data.dataset import Dataset
from vicinal.data.joint import Joint
from vicinal.robust.blas import one_blas_thread
from vicinal.similarity.differences import differences
from vicinal.similarity.tables import SIMILAR_PLACES, find_similar, similar_table


@one_blas_thread()
def run(dataset: Dataset, joint: Joint) -> dict[str, pd.DataFrame]:
    try:
        found = find_similar(joint, SIMILAR_PLACES)
    except UnusableDataError as error:
        reasons = pd.DataFrame({"id": dataset.ids, "reason": error.reason.value})
        return {
            SIMILAR.name: reasons.reindex(columns=SIMILAR.names).assign(similar_id="", differs_most=""),
            DIFFERENCES.name: pd.DataFrame(columns=DIFFERENCES.names),
        }
    return {
        SIMILAR.name: similar_table(dataset, joint, found),
        DIFFERENCES.name: differences(dataset, joint, found.rows),
    }

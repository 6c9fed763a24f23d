"""The library's way to similar places."""

from numbers import Integral

import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.data.joint import joint_variables
from vicinal.errors import InputError
from vicinal.frames import LARGEST_VALUE
from vicinal.robust.blas import one_blas_thread
from vicinal.similarity.differences import differences as differences_table
from vicinal.similarity.tables import SIMILAR_PLACES, find_similar, similar_table

MOST_K = 100


@one_blas_thread()
def similar_places(
    data: pd.DataFrame | pd.Series | Dataset, k: int = SIMILAR_PLACES, *, differences: bool = False
) -> pd.DataFrame:
    """Each place's `k` nearest in all indicators together, wherever they lie on the map.

    Parameters
    ----------
    data
        Places by indicators. These are chosen and transformed as in a run.
    k
        From 1 to 100. A map with too few complete places gives shorter lists.
    differences
        Return instead the indicators, at most three, on which each place differs from its `k`.

    Returns
    -------
    The rows of similar.csv, sorted by id: id, similar_id, order, distance, differs_most and reason. A place
    that lacks over half of the indicators has one row, with the reason `missing`. With `differences`, the
    rows of similar_differences.csv: id, variable, order, value, similar_value and gap.

    Examples
    --------
    >>> data = pd.DataFrame({"income": [20, 21, 30, 32, 41], "age": [45, 44, 38, 39, 47]}, list("abcde"))
    >>> similar_places(data, k=1)["similar_id"].tolist()[:4]
    ['b', 'a', 'd', 'c']
    """
    if isinstance(k, bool) or not isinstance(k, Integral) or not 1 <= k <= MOST_K:
        raise InputError(f"`k` must be a whole number from 1 to {MOST_K}, got {k!r}.")
    dataset = Dataset.of(data, largest=LARGEST_VALUE)
    joint = joint_variables(dataset)
    found = find_similar(joint, int(k))
    if differences:
        return differences_table(dataset, joint, found.rows)
    return similar_table(dataset, joint, found)

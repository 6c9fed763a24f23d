"""The library's function for regions."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.errors import InputError, some
from vicinal.frames import aligned
from vicinal.regional.figures import region_table


def regional_figures(
    data: pd.DataFrame | pd.Series | Dataset,
    regions: pd.Series | None = None,
    *,
    population: pd.Series | None = None,
    errors: pd.DataFrame | pd.Series | None = None,
    totals: Sequence[Hashable] = (),
    confidence: float = 0.9,
) -> pd.DataFrame:
    """Each region's figure and the whole map's, and how it is formed.

    Parameters
    ----------
    data
        By id, a column per variable. A Dataset adds its regions, periods, bases, totals and margins.
    regions
        By id, the name of each place's region. A place without one counts only towards the whole map.
    population
        By id, the weights of a variable that is neither a ratio of sums nor a total.
    errors
        The values' standard errors.
    totals
        Further variables that add up over places.
    confidence
        The level of the margins.

    Returns
    -------
    The rows of regions.csv. The whole map's `region` is "".

    Examples
    --------
    >>> data = pd.DataFrame({"age": [40, 48, 30], "homes": [50, 120, 45]})
    >>> regions, people = pd.Series(["North", "North", "South"]), pd.Series([100, 300, 100])
    >>> found = regional_figures(data, regions, population=people, totals=["homes"])
    >>> found.query("region == 'North'")[["variable", "value", "formed_as"]]
      variable  value      formed_as
    1      age   46.0  weighted_mean
    4    homes  170.0            sum
    """
    dataset = Dataset.of(data, population, errors=errors)
    totals = [totals] if isinstance(totals, str) else list(totals)
    if unknown := [name for name in totals if name not in dataset.values]:
        raise InputError(f"`totals` names {some(unknown)}, which the data lack.")
    if not 0 < confidence < 1:
        raise InputError(f"`confidence` is {confidence}. Give a share between 0 and 1, such as 0.9.")
    if not isinstance(regions, pd.Series | None):
        raise InputError("`regions` must be a Series with each place's region, indexed like the data.")
    regions = dataset.places["region"] if regions is None else aligned(regions, dataset.ids, "`regions`")
    return region_table(replace(dataset, totals=(*dataset.totals, *totals)), regions, confidence)

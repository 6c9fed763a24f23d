"""Small-number noise, place by place."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from vicinal.errors import InputError, some, suggestion
from vicinal.frames import Flags, Floats, numeric_frame
from vicinal.stein.counts import Events, Shares, link_variances
from vicinal.weights.adjacency import Adjacency

# For Poisson counts this is the familiar rule of 16 expected events.
LARGEST_GAP = 0.25
CHANCE_LEVEL = 0.01
MODELS: dict[str, type[Events | Shares]] = {
    "poisson": Events,
    "events": Events,
    "binomial": Shares,
    "share": Shares,
}
CHANCE_COLUMNS = ["chance_low", "chance", "chance_high"]


def count_noise(
    counts: pd.Series | ArrayLike, exposure: pd.Series | ArrayLike, neighbours: Any, model: str = "poisson"
) -> pd.DataFrame:
    """What chance alone does to each place's count.

    `counts`, `exposure` and the libpysal graph `neighbours` are aligned by index. `model` is `poisson` (or
    `events`), or `binomial` (or `share`) when the exposure is a number of trials. The columns are:

    - `count`, rounded to a whole number, and what is `expected` at the overall rate;
    - that law's normal `gap`, and whether the place is `too_small` for bell-curve rules (gap above 0.25);
    - `chance_low`, `chance`, `chance_high`: the variance of its log rate (or log odds) by chance, with
      Cacoullos's (1982) bounds, over the variance between places. Their means are the noise share;
    - its `neighbours` with data, the count `neighbour_expected` at their rate, the exact two-sided
      `p_value` of a common rate, and whether the difference `could_be_chance` (p above 0.01).

    A place with a missing value or no exposure has NaN and False.

    >>> from libpysal.weights import lat2W
    >>> count_noise([9, 1, 2, 1], [100] * 4, lat2W(2, 2))["could_be_chance"].tolist()
    [False, True, True, True]
    """
    if model not in MODELS:
        raise InputError(f"There is no model {model!r}. {suggestion(str(model), MODELS)}")
    counts, exposure = pd.Series(counts), pd.Series(exposure)
    count, base = (numeric_frame(column).iloc[:, 0] for column in (counts, exposure))
    if len(unmatched := count.index.symmetric_difference(base.index)):
        raise InputError(f"Only one of counts and exposure has {some(unmatched)}. Give both the same index.")
    if (negative := (count < 0) | (base < 0)).any():
        raise InputError(
            f"Counts or exposures are negative for {some(count.index[negative])}. Set them to NaN."
        )
    if MODELS[model] is Shares and (excessive := count > base).any():
        raise InputError(
            f"Counts exceed their trials for {some(count.index[excessive])}. Use model='poisson'."
        )
    places = usable_places(count, base, model)
    links = Adjacency.from_graph(neighbours, places.index).standardised("binary")
    table = overall_noise(places, model).join(local_chance(places, places, links, model))
    flags = {name: table[name].reindex(counts.index, fill_value=False) for name in table.select_dtypes(bool)}
    return table.reindex(counts.index).assign(**flags)


def usable_places(counts: pd.Series, exposure: pd.Series, model: str) -> pd.DataFrame:
    """`count` and `exposure` where the model can have produced them. Counts and trials are rounded."""
    is_share = MODELS[model] is Shares
    places = pd.DataFrame({"count": counts.round(), "exposure": exposure.round() if is_share else exposure})
    usable = (places["count"] >= 0) & (places["exposure"] > 0)
    if is_share:
        usable &= places["count"] <= places["exposure"]
    return places[usable].astype(np.float64)


def overall_noise(places: pd.DataFrame, model: str) -> pd.DataFrame:
    """Each usable place against the overall rate. Nothing is random at a rate of 0 or a share of 1."""
    count, exposure = places["count"].to_numpy(), places["exposure"].to_numpy()
    law = _common_law(places, model)
    gap, chance = np.full(len(count), np.nan), np.full((len(CHANCE_COLUMNS), len(count)), np.nan)
    if (law.variance(exposure) > 0).any():
        gap = law.gap(exposure)
        link = law.link(count, exposure)
        if np.ptp(link) > 0:
            chance = link_variances(law, exposure) / link.var(ddof=1)
    columns = {"count": count, "expected": law.rate * exposure, "gap": gap, "too_small": gap > LARGEST_GAP}
    return pd.DataFrame(columns | dict(zip(CHANCE_COLUMNS, chance, strict=True)), index=places.index)


def local_chance(tested: pd.DataFrame, places: pd.DataFrame, links: csr_array, model: str) -> pd.DataFrame:
    """Each tested place against its neighbours. `links` is (tested, places), with ones for neighbours."""
    count, exposure = tested["count"].to_numpy(), tested["exposure"].to_numpy()
    near, near_exposure = links @ places["count"].to_numpy(), links @ places["exposure"].to_numpy()
    linked: Flags = near_exposure > 0
    expected: Floats = np.full(len(tested), np.nan)
    p_value = expected.copy()
    expected[linked] = exposure[linked] * (near[linked] / near_exposure[linked])
    law = _common_law(places, model)
    tails = law.tails(count[linked], exposure[linked], near[linked], near_exposure[linked])
    p_value[linked] = np.minimum(2 * tails, 1)
    columns = {
        "neighbours": links.sum(axis=1),
        "neighbour_expected": expected,
        "p_value": p_value,
        "could_be_chance": p_value > CHANCE_LEVEL,
    }
    return pd.DataFrame(columns, index=tested.index)


def _common_law(places: pd.DataFrame, model: str) -> Events | Shares:
    return MODELS[model](places["count"].sum() / places["exposure"].sum() if len(places) else np.nan)

"""Small-number noise, place by place."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from vicinal.errors import InputError, some, suggestion
from vicinal.frames import Flags, Floats, numeric_frame
from vicinal.noise.counts import LAWS_AT_ONCE, Events, Shares, link_moments
from vicinal.weights.adjacency import Adjacency

# For Poisson counts this is the familiar rule of 16 expected events.
LARGEST_GAP = 0.25
CHANCE_LEVEL = 0.05
# Laws this close, on a log scale, share one sum: a large map then has thousands, not one per place.
LAW_STEP = 0.05
EPSILON = 1e-12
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
    `events`), or `binomial` (or `share`) when the exposure is a number of trials.

    Returns a row per place, with these columns:

    - `count`, rounded to a whole number, and what is `expected` at the overall rate;
    - that law's normal `gap`, and whether the place is `too_small` for bell-curve rules (gap above 0.25);
    - `chance_low`, `chance`, `chance_high`: the variance of its log rate (or log odds) by chance, with
      Cacoullos's (1982) bounds, over the variance between places that their sizes do not explain. Their
      means are the noise share;
    - its `neighbours` with data, the count `neighbour_expected` at their rate, the exact two-sided
      `p_value` of a common rate, `p_adjusted` for picking the place among all (Bonferroni), and whether
      the difference `could_be_chance` (that is above 0.05).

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
    shares = chance_variances(places, model)[CHANCE_COLUMNS]
    table = overall_noise(places, model).join(
        [shares, local_chance(places, places, links, model, len(places))]
    )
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
    """Each usable place against the overall rate."""
    exposure, law = places["exposure"].to_numpy(), _common_law(places, model)
    gap = law.gap(exposure) if _is_random(law) else np.full(len(places), np.nan)
    columns = {"expected": law.rate * exposure, "gap": gap, "too_small": gap > LARGEST_GAP}
    return places[["count"]].assign(**columns)


def chance_variances(places: pd.DataFrame, model: str) -> pd.DataFrame:
    """`CHANCE_COLUMNS`, and each place's squared `deviation`, all over the variance between places."""
    count, exposure = places["count"].to_numpy(), places["exposure"].to_numpy()
    law, columns = _common_law(places, model), [*CHANCE_COLUMNS, "deviation"]
    if not _is_random(law) or np.ptp(count / exposure) == 0:
        return pd.DataFrame(np.nan, places.index, columns)
    # With few events the link mostly measures size, which is no difference between rates.
    excess = law.link(count, exposure) - link_moments(law, exposure)[0]
    deviation = (excess - excess.mean()) ** 2 * len(count) / (len(count) - 1)
    variances = link_moments(*_own_laws(law, count, exposure))[1:]
    return pd.DataFrame(np.vstack([variances, deviation]).T / deviation.mean(), places.index, columns)


def _own_laws(law: Events | Shares, count: Floats, exposure: Floats) -> tuple[Events | Shares, Floats]:
    """Each place at its empirical Bayes rate (Marshall 1991), since noise depends on the true rate."""
    gaps, chance = count / exposure - law.rate, law.variance(np.ones(1)) / exposure
    between = max(0.0, np.average(gaps**2 - chance, weights=exposure))
    rate = law.rate + gaps * between / (between + chance)
    if isinstance(law, Events):
        return Events(1.0), _coarse(rate * exposure)
    odds = _coarse(np.clip(rate, EPSILON, 1 - EPSILON) / np.maximum(1 - rate, EPSILON))
    return Shares(odds / (1 + odds)), _coarse(exposure).round()


def _coarse(values: Floats) -> Floats:
    logs = np.log(np.maximum(values, EPSILON))
    return np.exp(np.round(logs / LAW_STEP) * LAW_STEP if len(values) > LAWS_AT_ONCE else logs)


def local_chance(
    tested: pd.DataFrame, places: pd.DataFrame, links: csr_array, model: str, candidates: int
) -> pd.DataFrame:
    """Each tested place against its neighbours. `links` is (tested, places), with ones for neighbours.

    A place is looked at because it is extreme, so its test allows for the `candidates` that might have been.
    """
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
        "p_adjusted": np.minimum(p_value * candidates, 1),
        "could_be_chance": p_value * candidates > CHANCE_LEVEL,
    }
    return pd.DataFrame(columns, index=tested.index)


def _is_random(law: Events | Shares) -> bool:
    """Nothing is at a rate of 0 or a share of 1."""
    return bool(law.variance(np.ones(1)) > 0)


def _common_law(places: pd.DataFrame, model: str) -> Events | Shares:
    return MODELS[model](places["count"].sum() / places["exposure"].sum() if len(places) else np.nan)

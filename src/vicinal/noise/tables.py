"""The table of noise checks: small places, the share that is chance, outliers and Gaussian p-values."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import ndtr

from vicinal.data.codes import Reason, Status
from vicinal.data.dataset import Dataset
from vicinal.dependence.estimates import Estimates, estimates_in
from vicinal.frames import Integers
from vicinal.noise.places import (
    CHANCE_COLUMNS,
    CHANCE_LEVEL,
    chance_variances,
    local_chance,
    overall_noise,
    usable_places,
)
from vicinal.weights.adjacency import Adjacency

MOSTLY_CHANCE = 0.5
FEWEST_PLACES = 3
# Standard errors on either side of a 95% interval.
MARGIN = 1.96
ISLAND_NEIGHBOURS = 6
# A place with over this many times the variance of its like is left aside, so that no wrong margin decides.
LARGEST_VARIANCE_RATIO = 25
FLAGGED = (Status.OUTLIER, Status.UNUSUAL)
ABSENT = {
    "variable": "",
    "check": "",
    "id": "",
    **dict.fromkeys(["value", "low", "high"], np.nan),
    "warning": False,
    **dict.fromkeys(
        ["n", "count", "expected", "p_adjusted", "gap", "kolmogorov", "kolmogorov_margin"], np.nan
    ),
    "reason": "",
}


def noise_table(
    dataset: Dataset,
    adjacency: Adjacency,
    points: pd.DataFrame,
    outliers: pd.DataFrame,
    null_checks: pd.DataFrame,
) -> pd.DataFrame:
    """Every noise check, one row each, sorted by variable, check and place.

    `outliers` is the long table of all detectors, and `null_checks` holds the rows of `null_check`.
    """
    gaussian = null_checks.rename(columns={"real_size": "value", "draws": "n"}).assign(check="gaussian_p")
    parts = [gaussian]
    flags = outliers[(outliers["method"] == "conditional") & outliers["status"].isin(FLAGGED)]
    models = dataset.models
    usable = {name: usable_places(dataset.counts[name], dataset.bases[name], models[name]) for name in models}
    surveyed = estimates_in(dataset)
    candidates = sum(len(places) for name, places in usable.items() if name not in surveyed)
    candidates += sum(int(np.count_nonzero(~np.isnan(one.values))) for one in surveyed.values())
    for variable in dict.fromkeys([*usable, *surveyed]):
        driven = flags[flags["driver"] == variable]
        # One wrong cell would pass for a real difference between places.
        apart = driven["id"][driven["status"] == Status.OUTLIER]
        ids, rows = pd.Index(driven["id"]), []
        if variable in usable:
            places, model = usable[variable], models[variable]
            rows += _small_rows(overall_noise(places, model))
        # A survey's counts are blown up from a sample, so its margins say more than they do.
        if estimates := surveyed.get(variable):
            variances = margin_variances(estimates.at(np.flatnonzero(~dataset.ids.isin(apart))))
            rows.append(pd.DataFrame([chance_share(variances) | {"check": "margin_share"}]))
            if len(ids):
                rows.append(_margin_rows(ids, estimates, dataset.ids, adjacency, points, candidates))
        else:
            rows.append(
                pd.DataFrame([chance_share(chance_variances(places.drop(apart, errors="ignore"), model))])
            )
            if len(ids):
                rows.append(_outlier_rows(ids, places, adjacency, points, model, candidates))
        parts += [part.assign(variable=variable) for part in rows]
    table = pd.concat([_with_all_columns(part) for part in parts])
    return table.sort_values(["variable", "check", "id"], ignore_index=True)


def _with_all_columns(rows: pd.DataFrame) -> pd.DataFrame:
    columns = {name: rows.get(name, absent) for name, absent in ABSENT.items()}
    kinds = {name: type(absent) for name, absent in ABSENT.items()}
    return pd.DataFrame(columns, index=rows.index).astype(kinds)


def _small_rows(noise: pd.DataFrame) -> list[pd.DataFrame]:
    small = noise[noise["too_small"]]
    total = {"check": "too_small_total", "n": len(noise), "value": len(small), "warning": len(small) > 0}
    if noise["gap"].isna().all():
        total |= {"value": np.nan, "reason": (Reason.CONSTANT if len(noise) else Reason.MISSING).value}
    each = small[["count", "expected"]].assign(
        check="too_small", id=small.index, value=small["gap"], warning=True
    )
    return [pd.DataFrame([total]), each]


def chance_share(noise: pd.DataFrame) -> dict[str, object]:
    """The row for `chance_variances`: Cacoullos's bounds, widened by sampling error and capped at 1."""
    row = {"check": "chance_share", "n": len(noise)}
    if len(noise) < FEWEST_PLACES:
        return row | {"reason": (Reason.TOO_FEW_UNITS if len(noise) else Reason.MISSING).value}
    # The variance between places is itself an estimate.
    error = np.exp(MARGIN * (noise["deviation"] - noise["chance"] / noise["chance"].mean()).sem())
    low, value, high = (noise[CHANCE_COLUMNS].mean() * [1 / error, 1, error]).clip(upper=1)
    if np.isnan(value):
        return row | {"reason": Reason.CONSTANT.value}
    return row | {"low": low, "value": value, "high": high, "warning": low > MOSTLY_CHANCE}


def margin_variances(estimates: Estimates) -> pd.DataFrame:
    """As `chance_variances`, from the published variances. The upper bound takes the smoothed if larger."""
    known = estimates.at(np.flatnonzero(~np.isnan(estimates.values)))
    is_usual = (known.likeliest <= LARGEST_VARIANCE_RATIO * known.smoothed) | (known.smoothed == 0)
    known = known.at(np.flatnonzero(is_usual))
    variances = np.array([known.likeliest, known.likeliest, np.maximum(known.likeliest, known.smoothed)])
    values = pd.Series(known.values)
    table = pd.DataFrame(variances.T, columns=CHANCE_COLUMNS).assign(deviation=(values - values.mean()) ** 2)
    return table / (values.var() or np.nan)


def _margin_rows(
    driven: pd.Index,
    estimates: Estimates,
    ids: pd.Index,
    adjacency: Adjacency,
    points: pd.DataFrame,
    candidates: int,
) -> pd.DataFrame:
    present = np.flatnonzero(~np.isnan(estimates.values))
    links = _links(np.arange(len(present)), ids[present], adjacency, points)
    expected, deviation = estimates.at(present).against(links)
    p = np.where(np.isnan(expected), np.nan, 2 * ndtr(-deviation))
    rows = pd.DataFrame({"value": p, "expected": expected, "n": links.sum(axis=1)}, ids[present]).reindex(
        driven
    )
    adjusted = (rows["value"] * candidates).clip(upper=1)
    return rows.assign(
        check="outlier_margin",
        id=driven,
        p_adjusted=adjusted,
        warning=adjusted > CHANCE_LEVEL,
        reason=np.where(adjusted.isna(), Reason.MISSING.value, ""),
    )


def _outlier_rows(
    driven: pd.Index,
    places: pd.DataFrame,
    adjacency: Adjacency,
    points: pd.DataFrame,
    model: str,
    candidates: int,
) -> pd.DataFrame:
    tested = places.loc[driven.intersection(places.index)]
    links = _links(places.index.get_indexer(tested.index), places.index, adjacency, points)
    chance = local_chance(tested, places, links, model, candidates).join(tested["count"]).reindex(driven)
    rows = chance.rename(columns={"p_value": "value", "neighbour_expected": "expected", "neighbours": "n"})
    unknown = np.where(rows["count"].isna(), Reason.MISSING.value, Reason.TOO_FEW_UNITS.value)
    return rows.assign(
        check="outlier_chance",
        id=driven,
        warning=rows["could_be_chance"].eq(True),
        reason=np.where(rows["value"].isna(), unknown, ""),
    )


def _links(tested: Integers, ids: pd.Index, adjacency: Adjacency, points: pd.DataFrame) -> csr_array:
    """Neighbours with data, (tested, ids). Islands are tested for outliers too, so they get their nearest."""
    among = Adjacency.from_graph(adjacency, ids)
    islands = tested[among.counts[tested] == 0]
    links = among.standardised("binary")
    if len(islands) and len(ids) > 1:
        # Most runs have no outlier on an island, and need not import the tree.
        from vicinal.weights.nearest import nearest

        k = min(ISLAND_NEIGHBOURS, len(ids) - 1)
        found, _ = nearest(points.loc[ids].to_numpy(), k)
        links = links + Adjacency.from_positions(ids, np.repeat(islands, k), found[islands].ravel()).matrix
    return links[tested]

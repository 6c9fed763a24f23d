"""Recompute the classic statistics with esda, and the Moran slope with statsmodels."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from esda import G_Local, Geary, Moran
from scipy.stats import rankdata
from statsmodels.regression.linear_model import OLS

from vicinal.analyses.crosscheck.peer_weights import FixedWeights
from vicinal.analyses.crosscheck.tables import TABLES
from vicinal.data.dataset import Dataset
from vicinal.dependence.moments import ROUNDING, normal_p, rescaled
from vicinal.dependence.options import Alternative
from vicinal.dependence.rates import tested_values
from vicinal.dependence.subgraphs import subgraphs, variables_of
from vicinal.frames import Floats
from vicinal.weights.adjacency import Adjacency

TOLERANCE = 1e-8
# Relative error allowed in terms that nearly cancel, as a variance's do when one value dwarfs the rest.
CANCELLATION = 1e-12
SHOWN = 10
# These allow for bands of like size, which the peers know nothing of.
BANDED = ("z_score", "p_randomisation")


class DisagreementError(RuntimeError):
    """Our statistics differ from a peer's. This is a fault of the software, not of the input."""


class _Figure(NamedTuple):
    quantity: str
    value: float
    tolerance: float = TOLERANCE
    peer: str = "esda"


def run(
    dataset: Dataset, adjacency: Adjacency, global_tests: pd.DataFrame, style: str, alternative: Alternative
) -> dict[str, pd.DataFrame]:
    return {"crosscheck": crosscheck(dataset, adjacency, global_tests, style, alternative)}


def crosscheck(
    dataset: Dataset,
    adjacency: Adjacency,
    table: pd.DataFrame,
    style: str,
    alternative: Alternative = "greater",
) -> pd.DataFrame:
    """One row per figure of the autocorrelation `table` that a peer recomputes; raises if any differs."""
    names, columns = variables_of(tested_values(dataset))
    plain = variables_of(dataset.values)[1]
    tested = {(row["variable"], row["test"]): row for row in table[table["reason"] == ""].to_dict("records")}
    checks = []
    for subgraph, positions in subgraphs(columns, adjacency, style):
        if not subgraph.n:
            continue
        weights, binary = FixedWeights(subgraph.weights), FixedWeights(subgraph.restyled("binary").weights)
        for position in positions:
            for test in ("moran", "rank_moran", "geary", "getis_ord"):
                if (row := tested.get((names[position], test))) is None:
                    continue
                if test == "getis_ord":
                    figures = _getis_ord(plain[position][subgraph.kept], binary)
                else:
                    figures = _moran_or_geary(test, columns[position][subgraph.kept], weights, alternative)
                known = (it for it in figures if row["bands"] == 1 or it.quantity not in BANDED)
                checks += [(position, _compare(row, figure)) for figure in known]
    checks.sort(key=lambda check: check[0])
    result = pd.DataFrame([check for _, check in checks], columns=TABLES[0].names)
    if not result["agrees"].all():
        failed = result[~result["agrees"]].drop(columns="agrees")
        raise DisagreementError(
            f"{len(failed)} of our figures differ from esda's or statsmodels', so nothing was published. "
            f"Please report this fault.\n{failed.head(SHOWN).to_string(index=False)}"
        )
    return result


def _compare(row: dict[Any, Any], figure: _Figure) -> tuple[object, ...]:
    ours = row[figure.quantity]
    difference = ours - figure.value
    agrees = abs(difference) <= figure.tolerance
    labels = row["variable"], row["test"], figure.quantity, figure.peer
    return *labels, ours, figure.value, difference, figure.tolerance, agrees


def _moran_or_geary(
    test: str, values: Floats, weights: FixedWeights, alternative: Alternative
) -> Iterator[_Figure]:
    # Neither the scale nor the origin matters, but the peers overflow or lose digits far from 1 and 0.
    values = rescaled(rankdata(values) if test == "rank_moran" else values)
    values = rescaled(values - values.min())
    if test == "geary":
        peer = Geary(values, weights, permutations=0)
        statistic, z_normal, z, normal, variance = (
            peer.C,
            -peer.z_norm,
            -peer.z_rand,
            peer.VC_norm,
            peer.VC_rand,
        )
    else:
        peer = Moran(values, weights, permutations=0)
        statistic, z_normal, z, normal, variance = (
            peer.I,
            peer.z_norm,
            peer.z_rand,
            peer.VI_norm,
            peer.VI_rand,
        )
    tolerance = (TOLERANCE + CANCELLATION * (normal + 1 / weights.n) / variance) * max(1, abs(z))
    yield _Figure("statistic", statistic, TOLERANCE * max(1, abs(statistic)))
    yield _Figure("z_score", z, tolerance)
    yield _Figure("p_normal", normal_p(z_normal, alternative), tolerance)
    yield _Figure("p_randomisation", normal_p(z, alternative), tolerance)
    if test == "moran":
        centred = (values - values.mean()) / values.std()
        fit = OLS(
            weights.sparse @ centred, np.column_stack([np.ones(weights.n), centred]), hasconst=True
        ).fit()
        yield _Figure("statistic", fit.params[1] * weights.n / weights.s0, peer="statsmodels")


def _getis_ord(values: Floats, binary: FixedWeights) -> Iterator[_Figure]:
    """G as the weighted mean of esda's local G, because `esda.G` builds an n x n array."""
    values = rescaled(values)
    others = values.sum() - values
    if others.min() <= 0:
        return  # one value dwarfs the rest beyond double precision, and esda would divide by zero
    with np.errstate(divide="ignore", invalid="ignore"):  # of z-scores, which are not used
        local = G_Local(values, binary, transform="B", permutations=0).Gs
    statistic = np.average(local, weights=values * others)
    yield _Figure("statistic", statistic, statistic * (TOLERANCE + ROUNDING * values.sum() / others.min()))

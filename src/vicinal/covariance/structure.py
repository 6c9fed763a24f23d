"""An estimate's matrices, spectrum and components as labelled tables."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage

from vicinal.covariance.estimate import Estimate
from vicinal.frames import Floats, Integers

COMPONENTS = [f"component_{rank}" for rank in range(1, 6)]


def covariance_in_units(fit: Estimate, standardised: bool = True) -> Floats:
    """A standardised estimate keeps the sample's variances."""
    return (fit.correlation if standardised else fit.matrix) * np.outer(fit.sample.scales, fit.sample.scales)


def eigenvalue_table(fit: Estimate, unit: float = 1.0) -> pd.DataFrame:
    """rank (1 is the largest), sample, cleaned, and the cleaned eigenvalue's share of the total."""
    cleaned = fit.eigenvalues[::-1]
    return pd.DataFrame(
        {
            "rank": np.arange(1, len(cleaned) + 1),
            "sample": unit * fit.sample.eigenvalues[::-1],
            "cleaned": unit * cleaned,
            "share": cleaned / cleaned.sum(),
        }
    )


def component_table(fit: Estimate, variables: pd.Index) -> pd.DataFrame:
    """variable, its place in an order that keeps related variables together, and five leading loadings."""
    leading = fit.loadings[:, : len(COMPONENTS)]
    loadings = pd.DataFrame(leading, columns=COMPONENTS[: leading.shape[1]]).reindex(columns=COMPONENTS)
    return pd.DataFrame({"variable": list(variables), "order": _display_order(fit.correlation)}).join(
        loadings
    )


def _display_order(correlation: Floats) -> Integers:
    if len(correlation) < 2:
        return np.arange(len(correlation))
    dissimilarities = 1 - correlation[np.triu_indices(len(correlation), 1)]
    return leaves_list(linkage(dissimilarities, "average")).argsort()

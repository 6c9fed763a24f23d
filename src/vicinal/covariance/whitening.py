"""The innovation correlation: how variables go together once neighbours are filtered out."""

from dataclasses import dataclass

import numpy as np

from vicinal.covariance.autoregression import Autoregression
from vicinal.covariance.estimate import Sample, estimate, sample_of
from vicinal.covariance.spectrum import is_null
from vicinal.frames import Floats
from vicinal.weights.adjacency import Adjacency


@dataclass(frozen=True)
class Whitening:
    sample: Sample
    """Of the innovations."""
    correlation: Floats
    rho: float
    """The median over variables."""
    effective_n: float
    component_rhos: Floats
    """Largest component first. If these differ much, the innovation and marginal correlations differ too."""


def whiten(sample: Sample, adjacency: Adjacency) -> Whitening | None:
    """Filter all variables with their median rho, and clean by the RIE. None if no unit has a neighbour."""
    if not adjacency.matrix.nnz:
        return None
    model = Autoregression.on(adjacency.standardised("row"))
    rho = float(np.median(model.rho(sample.rows)))
    filtered = estimate(sample_of(model.innovations(sample.rows, rho)), "rie", adjacency.ids, None)
    component_rhos = np.where(is_null(sample.eigenvalues), np.nan, model.rho(sample.rows @ sample.axes))
    return Whitening(
        filtered.sample, filtered.correlation, rho, model.effective_size(rho), component_rhos[::-1]
    )

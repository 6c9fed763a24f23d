"""The study's `covariance`."""

from vicinal.data.codes import CovarianceMethod
from vicinal.study.section import Section


class Covariance(Section):
    """How the covariance matrix is cleaned."""

    method: CovarianceMethod = "rie"
    """The Ledoit-Péché RIE, spatially blocked cross-validation, or a method for comparison."""
    screen: bool = True
    """Leave outlying rows out of the main matrix. The unscreened correlations are published either way."""

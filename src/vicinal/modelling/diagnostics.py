"""Whether least squares leaves spatial dependence, and of which kind."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtrc

from vicinal.data.codes import Reason
from vicinal.errors import NotApplicableError
from vicinal.frames import Floats

ROUNDING = 1e-11
# Besides the coefficients there are a spatial parameter and a variance.
SPARE_PLACES = 3


def checked_residuals(y: Floats, basis: Floats, weights: csr_array) -> Floats:
    """y less its projection on an orthonormal basis of X, if a spatial model of them can apply."""
    if len(y) < basis.shape[1] + SPARE_PLACES:
        raise NotApplicableError(Reason.TOO_FEW_UNITS)
    if not weights.count_nonzero():
        raise NotApplicableError(Reason.NO_NEIGHBOURS)
    residuals = y - basis @ (basis.T @ y)
    if np.linalg.norm(residuals) <= ROUNDING * np.linalg.norm(y):
        raise NotApplicableError(Reason.REDUNDANT)
    return residuals


def lagrange_tests(y: Floats, X: Floats, W: csr_array) -> dict[str, tuple[float, float]]:
    """The statistic and p-value of `error`, `lag`, `robust_error` and `robust_lag` (Anselin et al. 1996).

    The robust tests are NaN where the two models cannot be told apart, as when X is only a constant.
    Weights may be of any style.
    """
    basis = np.linalg.qr(X)[0]
    residuals = checked_residuals(y, basis, W)
    variance = np.mean(residuals**2)
    lagged_fit = W @ (y - residuals)
    beyond = lagged_fit - basis @ (basis.T @ lagged_fit)
    # The lag model's score and information are the error model's, plus these.
    extra_score, extra = residuals @ beyond / variance, beyond @ beyond / variance
    score, information = residuals @ (W @ residuals) / variance, W.multiply(W + W.T).sum()
    statistics = {
        "error": score**2 / information,
        "lag": (score + extra_score) ** 2 / (information + extra),
        "robust_error": np.nan,
        "robust_lag": np.nan,
    }
    if np.linalg.norm(beyond) > ROUNDING * np.linalg.norm(y):
        share = information / (information + extra)
        statistics["robust_error"] = (score - share * (score + extra_score)) ** 2 / (share * extra)
        statistics["robust_lag"] = extra_score**2 / extra
    return {name: (float(value), float(chdtrc(1, value))) for name, value in statistics.items()}

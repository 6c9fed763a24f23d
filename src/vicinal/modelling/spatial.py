"""Spatial error and lag models by maximum likelihood (Ord 1975; Anselin 1988), and the lag model's impacts.

X has full rank and holds the constant. W is sparse and row-standardised, with empty rows for islands.
Where a model cannot apply, `NotApplicableError` names the reason.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from vicinal.data.codes import Reason
from vicinal.errors import NotApplicableError
from vicinal.frames import Floats
from vicinal.modelling.diagnostics import checked_residuals
from vicinal.modelling.likelihood import BOUND, Peak, maximise

LARGEST_ROW_SUM = 1 + 1e-6
DRAWS = 10_000


@dataclass(frozen=True)
class Fit:
    """Standard errors come from the expected information."""

    estimates: Floats
    std_errors: Floats
    parameter: float
    """Lambda of the error model, or rho of the lag model."""
    parameter_error: float
    log_likelihood: float
    aic: float
    """Counts the coefficients and the spatial parameter, so it compares with statsmodels' least squares."""
    fitted: Floats
    """Given the predictors and the neighbours' observed values."""
    residuals: Floats
    """y - fitted: the innovations, which the model takes to be independent."""
    sigma2: float


@dataclass(frozen=True)
class LagFit(Fit):
    covariance: Floats
    """Of the estimates and, last, the parameter."""
    feedback: float
    """The mean diagonal of (I - rho W)^-1."""
    feedback_slope: float
    spread: float
    """The mean row sum of W (I - rho W)^-1, or 1 / (1 - rho) without islands."""
    spread_slope: float
    """Its derivative in rho."""


@dataclass(frozen=True)
class Impacts:
    """The mean change in y per unit of each column of X, the constant included (LeSage and Pace 2009)."""

    direct: Floats
    indirect: Floats
    total: Floats
    direct_errors: Floats
    indirect_errors: Floats
    total_errors: Floats


def fit_error(y: Floats, X: Floats, W: csr_array) -> Fit:
    """y = X beta + u, with u = lambda W u + e."""
    basis, to_estimates, plain = _prepare(y, X, W)
    own = np.column_stack([basis, plain])
    lagged = W @ own
    # These few rows have the cross-products of all n.
    small_own, small_lagged = np.hsplit(np.linalg.qr(np.hstack([own, lagged]), mode="r"), 2)

    def triangle(parameter: float) -> Floats:
        return np.asarray(np.linalg.qr(small_own - parameter * small_lagged, mode="r"))

    peak = maximise(W, lambda parameter: triangle(parameter)[-1, -1] ** 2)
    filtered = triangle(peak.rho)
    root = np.linalg.inv(filtered[:-1, :-1])
    shift = root @ filtered[:-1, -1]
    residuals = (own - peak.rho * lagged) @ np.append(-shift, 1)
    return Fit(
        estimates=to_estimates @ (basis.T @ y + shift),
        std_errors=np.sqrt(np.mean(residuals**2)) * np.linalg.norm(to_estimates @ root, axis=1),
        parameter_error=float(peak.information**-0.5),
        **_shared_fields(y, residuals, peak, X.shape[1]),
    )


def fit_lag(y: Floats, X: Floats, W: csr_array) -> LagFit:
    """y = rho W y + X beta + e."""
    basis, to_estimates, plain = _prepare(y, X, W)
    lag = W @ y
    plain_lag = lag - basis @ (basis.T @ lag)
    small = np.asarray(np.linalg.qr(np.column_stack([plain_lag, plain]), mode="r"))
    peak = maximise(W, lambda rho: (small[0, 1] - rho * small[0, 0]) ** 2 + small[1, 1] ** 2)
    estimates = to_estimates @ (basis.T @ (y - peak.rho * lag))
    residuals = plain - peak.rho * plain_lag
    sigma2 = np.mean(residuals**2)

    # The information matrix, inverted by blocks.
    expected_lag = W @ peak.filter.solve(X @ estimates)
    along = basis.T @ expected_lag
    variance = 1 / (peak.information + np.sum((expected_lag - basis @ along) ** 2) / sigma2)
    with_rho = np.append(-to_estimates @ along, 1)
    covariance = variance * np.outer(with_rho, with_rho)
    covariance[:-1, :-1] += sigma2 * to_estimates @ to_estimates.T
    sums = peak.filter.solve(W @ np.ones(len(y)))
    return LagFit(
        estimates=estimates,
        std_errors=np.sqrt(covariance.diagonal()[:-1]),
        parameter_error=float(np.sqrt(variance)),
        covariance=covariance,
        feedback=1 + peak.rho * peak.trace / len(y),
        feedback_slope=(peak.trace + peak.rho * peak.square_trace) / len(y),
        spread=sums.mean(),
        spread_slope=peak.filter.solve(W @ sums).mean(),
        **_shared_fields(y, residuals, peak, X.shape[1]),
    )


def impacts(fit: LagFit, rng: np.random.Generator) -> Impacts:
    """Standard errors come from normal draws of the estimates and of atanh(rho), which bounds rho."""
    rho = fit.parameter
    errors = np.append(fit.std_errors, fit.parameter_error)
    # A wild predictor's error can underflow to zero.
    correlation = np.nan_to_num(fit.covariance / np.outer(errors, errors), posinf=0, neginf=0)
    shifts = errors * rng.multivariate_normal(np.zeros(len(errors)), correlation, DRAWS)
    # The first row is the estimate itself.
    shifts[0] = 0
    estimates = fit.estimates + shifts[:, :-1]
    rhos = np.tanh(np.clip(np.arctanh(rho) + shifts[:, -1:] / (1 - rho**2), -BOUND, BOUND))
    # Draws follow the hyperbola with this value and slope: exact, unless a link leads to a place without any.
    spread = fit.spread / (1 - (rhos - rho) * fit.spread_slope / fit.spread)
    direct = estimates * (fit.feedback + fit.feedback_slope * (rhos - rho))
    total = estimates * (1 + rhos * spread)
    draws = np.array([direct, total - direct, total])
    return Impacts(*draws[:, 0].copy(), *draws[:, 1:].std(axis=1))


def _prepare(y: Floats, X: Floats, W: csr_array) -> tuple[Floats, Floats, Floats]:
    """An orthonormal basis of X, the map from its coefficients to X's, and the least-squares residuals."""
    basis, triangle = np.linalg.qr(X)
    residuals = checked_residuals(y, basis, W)
    if W.min() < 0 or W.sum(axis=1).max() > LARGEST_ROW_SUM:
        raise NotApplicableError(Reason.NOT_ROW_STANDARDISED)
    return basis, np.linalg.inv(triangle), residuals


def _shared_fields(y: Floats, residuals: Floats, peak: Peak, coefficients: int) -> dict[str, Any]:
    sigma2 = float(np.mean(residuals**2))
    log_likelihood = peak.log_determinant - len(y) / 2 * float(np.log(2 * np.pi * sigma2) + 1)
    return {
        "parameter": peak.rho,
        "log_likelihood": log_likelihood,
        "aic": 2 * (coefficients + 1 - log_likelihood),
        "fitted": y - residuals,
        "residuals": residuals,
        "sigma2": sigma2,
    }

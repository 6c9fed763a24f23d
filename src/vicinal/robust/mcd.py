"""The minimum covariance determinant estimator and its regularised form."""

from dataclasses import dataclass, replace
from math import ceil, floor

import numpy as np
from scipy.special import chdtr, chdtri

from vicinal.errors import InputError, NotApplicableError
from vicinal.frames import Flags, Floats
from vicinal.robust.blas import one_blas_thread
from vicinal.robust.concentration import SINGULAR, Subsets, regularised
from vicinal.robust.scale import median_and_mad, scores
from vicinal.robust.screen import screen_rows
from vicinal.robust.starts import start_distances

FRACTION = 0.75
COVERAGE = 0.975
FEWEST_ROWS = 3
# With fewer rows per variable, the scatter is regularised.
ROWS_PER_VARIABLE = 5
CONDITION_NUMBER = 50
ACCEPTED_SHRINKAGE = 0.1
LEAST_SHRINKAGE = 1e-6
# Large tables are searched on a sample, and only the best start is concentrated on all rows.
SEARCH_ROWS = 1500
SEARCH_ROWS_PER_VARIABLE = 10


@dataclass(frozen=True)
class Scatter:
    """A robust centre and covariance, in the units of the data."""

    centre: Floats
    covariance: Floats
    whitener: Floats
    """(p, p): `(x - centre) @ whitener` has the identity as its robust covariance."""
    distances: Floats
    """Squared (n,). After shrinkage they are the row screen's, since the MRCD's own favour its subset."""
    cutoff: float
    """The squared distance above which a row is outlying."""
    subset: Flags
    """The rows whose covariance has the smallest determinant found."""
    log_determinant: float
    """Of the subset's covariance (divisor h - 1), or of the regularised matrix after shrinkage."""
    shrinkage: float
    """The MRCD's weight on the identity; zero for the MCD."""

    @property
    def outlying(self) -> Flags:
        return self.distances > self.cutoff


@one_blas_thread()
def mcd(values: Floats, fraction: float = FRACTION) -> Scatter:
    """The reweighted deterministic MCD (Hubert, Rousseeuw & Verdonck 2012) of complete `values` (n, p).

    `fraction` is the share of rows that must be clean, from 0.5 to 1. With fewer than five rows per variable,
    or if that many rows lie in a hyperplane, the result is the MRCD (Boudt et al. 2020).

    >>> values = np.random.default_rng(1).normal(size=(200, 3))
    >>> values[0] = 9
    >>> int(mcd(values).distances.argmax())
    0
    """
    values = np.asarray(values, dtype=np.float64)
    if values.ndim != 2 or not values.shape[1] or not np.isfinite(values).all():
        raise InputError("The MCD needs a table of finite numbers. Leave out rows with missing cells.")
    if not 0.5 <= fraction <= 1:
        raise InputError(f"The MCD's fraction is {fraction}. Choose one from 0.5 to 1.")
    n, p = values.shape
    if n < FEWEST_ROWS:
        raise NotApplicableError("too_few_units")
    origin, unit = median_and_mad(values)
    z = scores(values, origin, unit)
    sample = _search_sample(z)
    starts = start_distances(sample[None])
    fit = None
    if n >= ROWS_PER_VARIABLE * p:
        search = Subsets(sample[None], starts, subset_size(len(sample), p, fraction))
        fit = _reweighted(z, _best(z, search, subset_size(n, p, fraction), shrinkage=0.0))
        starts = search.distances[None]
    fit = fit or _regularised(z, sample, starts, fraction)
    return _in_units(fit, origin, np.where(unit == 0, 1, unit))


def subset_size(n: int, p: int, fraction: float) -> int:
    """The h of robustbase: `fraction` 0.5 gives the highest breakdown point."""
    half = (n + p + 1) // 2
    return floor(2 * half - n + 2 * fraction * (n - half))


def chi_square_quantile(probability: float, p: int) -> float:
    return float(chdtri(p, 1 - probability))


def consistency(share: float, p: int) -> float:
    """What the covariance of the innermost `share` of Gaussian rows must be multiplied by."""
    return float(share / chdtr(p + 2, chi_square_quantile(share, p)))


def choose_shrinkage(scatters: Floats) -> tuple[Floats, Flags]:
    """The MRCD's shrinkage for each sample (b,) and the starts that it keeps (b, s), from (b, s, p, p)."""
    eigenvalues = np.linalg.eigvalsh(scatters)
    excess = np.maximum(eigenvalues[..., -1] - CONDITION_NUMBER * eigenvalues[..., 0], 0)
    needed = np.where(eigenvalues[..., -1] > SINGULAR, excess / (excess + CONDITION_NUMBER - 1), 1)
    kept = needed <= np.maximum(ACCEPTED_SHRINKAGE, np.median(needed, axis=1, keepdims=True))
    return np.max(needed, axis=1, where=kept, initial=LEAST_SHRINKAGE), kept


def _search_sample(z: Floats) -> Floats:
    """Rows at even steps from the innermost to the outermost, so that outliers keep their share."""
    n, p = z.shape
    size = max(SEARCH_ROWS, SEARCH_ROWS_PER_VARIABLE * p)
    if n <= 2 * size:
        return z
    order = np.einsum("ij,ij->i", z, z).argsort(kind="stable")
    return z[order[(2 * np.arange(size) + 1) * n // (2 * size)]]


def _best(z: Floats, search: Subsets, size: int, shrinkage: float) -> tuple[Subsets, int]:
    """Concentrate every start, and the winner on all of `z`: the subsets and the winner's place in them."""
    n, p = z.shape
    factor = consistency(size / n, p)
    search.concentrate(factor, shrinkage)
    winner = int(search.log_determinants.argmin())
    if search.samples.shape[1] == n:
        return search, winner
    scatter = regularised(factor * search.covariances[winner], shrinkage)
    # Only the order of these distances matters, and a singular winner must not stop the search.
    whitener = _whitener(scatter + SINGULAR * (1 + np.trace(scatter)) * np.eye(p))
    whole = Subsets(z[None], _distances(z, search.centres[winner], whitener)[None, None], size)
    whole.concentrate(factor, shrinkage)
    return whole, 0


def _reweighted(z: Floats, best: tuple[Subsets, int]) -> Scatter | None:
    """The MCD of standardised rows; None if it is singular."""
    subsets, winner = best
    p = z.shape[1]
    cutoff = chi_square_quantile(COVERAGE, p)
    if _is_singular(subsets.covariances[winner]):
        return None
    kept = z[subsets.distances[winner] <= cutoff]
    centre = kept.mean(axis=0)
    kept -= centre
    covariance = consistency(COVERAGE, p) / (len(kept) - 1) * (kept.T @ kept)
    if _is_singular(covariance):
        return None
    whitener = _whitener(covariance)
    log_determinant = float(np.linalg.slogdet(subsets.covariances[winner]).logabsdet)
    distances = _distances(z, centre, whitener)
    return Scatter(
        centre, covariance, whitener, distances, cutoff, subsets.members[winner], log_determinant, 0.0
    )


def _regularised(z: Floats, sample: Floats, starts: Floats, fraction: float) -> Scatter:
    """The MRCD of standardised rows."""
    n, p = z.shape
    size, search_size = ceil(fraction * n), ceil(fraction * len(sample))
    factor = consistency(size / n, p)
    opening = Subsets(sample[None], starts, search_size).covariances.reshape(1, -1, p, p)
    shrinkages, kept = choose_shrinkage(factor * opening)
    shrinkage = float(shrinkages[0])
    subsets, winner = _best(z, Subsets(sample[None], starts[kept][None], search_size), size, shrinkage)
    covariance = regularised(factor * subsets.covariances[winner], shrinkage)
    screen = screen_rows(z)
    return Scatter(
        subsets.centres[winner],
        covariance,
        _whitener(covariance),
        screen.distances,
        screen.cutoff,
        subsets.members[winner],
        float(subsets.log_determinants[winner]),
        shrinkage,
    )


def _is_singular(covariance: Floats) -> bool:
    eigenvalues = np.linalg.eigvalsh(covariance)
    return bool(eigenvalues[0] <= SINGULAR * max(eigenvalues[-1], SINGULAR))


def _whitener(covariance: Floats) -> Floats:
    """Scale to unit variances, then sphere along the eigenvectors of the correlation matrix."""
    scales = np.sqrt(np.diagonal(covariance))
    eigenvalues, axes = np.linalg.eigh(covariance / scales / scales[:, None])
    return axes / np.sqrt(np.maximum(eigenvalues, SINGULAR)) / scales[:, None]


def _distances(z: Floats, centre: Floats, whitener: Floats) -> Floats:
    whitened = z @ whitener
    whitened -= centre @ whitener
    return np.einsum("ij,ij->i", whitened, whitened)


def _in_units(fit: Scatter, origin: Floats, unit: Floats) -> Scatter:
    with np.errstate(over="ignore"):
        covariance = fit.covariance * unit * unit[:, None]
    return replace(
        fit,
        centre=origin + unit * fit.centre,
        covariance=covariance,
        whitener=fit.whitener / unit[:, None],
        log_determinant=fit.log_determinant + 2 * float(np.log(unit).sum()),
    )

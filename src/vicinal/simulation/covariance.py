"""How near each covariance estimator comes to a known truth: many variables, dependent rows, outliers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.sparse import csr_array

from vicinal.covariance.autoregression import expected_variance, solve, whiten
from vicinal.covariance.estimate import Estimate, Sample, estimate, sample_of, unit_diagonal
from vicinal.covariance.rows import FEWEST_TO_SCREEN, choose_rows
from vicinal.covariance.spectrum import is_null
from vicinal.errors import InputError
from vicinal.frames import Floats
from vicinal.robust.mcd import mcd
from vicinal.simulation.experiment import Chart, Experiment
from vicinal.simulation.sites import Sites, grid_sites

GRID_SIDE = 16
WIDTHS = (14, 50, 128, 250, 384)
WIDTH = 60
# Large maps get fewer variables, so that a replicate stays within this many values.
MOST_VALUES = 5_000_000
OUTLYING_SHARE = 0.05
SCATTER_SCALE = 4
SHIFT = 2
# The rho of the three leading components, of the rest of the leading third, and of the others.
DEPENDENCE = {
    "independent": (0.0, 0.0, 0.0),
    "rho 0.5": (0.5, 0.5, 0.5),
    "rho 0.8": (0.8, 0.8, 0.8),
    "rho 0.95": (0.95, 0.95, 0.95),
    "mixed": (0.95, 0.8, 0.5),
}
ESTIMATORS = {
    "width": ("sample", "linear", "clipping", "rie", "blocked", "oracle"),
    "dependence": ("sample", "rie", "random_folds", "blocked", "default", "whitened", "oracle"),
    "outliers": ("sample", "rie", "blocked", "mcd", "default", "oracle"),
}


def _charts(question: str, title: str, caption: str, x: str, series: str) -> tuple[Chart, ...]:
    return tuple(
        Chart(measure, f"{title}: {loss}", caption, x, series, where={"question": question}, log=True)
        for measure, loss in (("frobenius", "the matrix"), ("minimum_variance", "its inverse"))
    )


EXPERIMENT = Experiment(
    title="Cleaning covariance matrices",
    introduction=(
        "Each replicate draws Gaussian variables with a known correlation matrix, and measures how far each "
        "estimate lies from it. Before variables are scaled, the true eigenvalues fall as 1, 1/2, 1/3 and so "
        "on, along random directions. The map is a grid of 256 places, or the study's; a study's own values "
        "are not used.",
        "Frobenius loss is the squared error of the matrix. Minimum-variance loss and Stein's loss judge its "
        "inverse, on which partial correlations and distances rest. Lower is better. The oracle knows the "
        "truth but must keep the eigenvectors of the sample without outliers. A singular matrix has no "
        "inverse, and no loss for it.",
        "Dependent rows follow a spatial autoregression; in the mixed case the leading components depend on "
        "their neighbours more than the others. Outliers are 5% of rows, replaced by wide noise (scatter) or "
        "all moved the same way (shift). Only the default screens rows.",
    ),
    charts=(
        *_charts("width", "More variables", "Independent rows.", x="variables", series="estimator"),
        Chart(
            measure="oracle_ratio",
            title="Distance from the oracle",
            caption="Minimum-variance loss over the oracle's, with independent rows. The line is at 1.15. "
            "Near p = n the RIE hands over to random folds.",
            x="variables",
            series="estimator",
            where={"question": "width", "estimator": ("linear", "rie", "blocked")},
            reference=1.15,
        ),
        *_charts("dependence", "Dependent rows", "No outliers.", x="estimator", series="rows"),
        *_charts("outliers", "Outlying rows", "5% of rows are spoiled.", x="estimator", series="outliers"),
        Chart(
            measure="screened",
            title="Clean rows dropped by the screen",
            caption="No outliers were planted, so every dropped row is a false alarm.",
            x="rows",
            where={"question": "dependence"},
            percent=True,
        ),
    ),
    labels={
        "frobenius": "Frobenius loss",
        "minimum_variance": "Minimum-variance loss",
        "stein": "Stein's loss",
        "oracle_ratio": "Loss over the oracle's",
        "screened": "Rows dropped",
        "variables": "Variables",
        "sample": "Sample",
        "clipping": "Clipping",
        "oracle": "Oracle",
        "linear": "Linear shrinkage",
        "rie": "RIE",
        "random_folds": "Random folds",
        "blocked": "Spatial blocks",
        "default": "Screen and RIE (default)",
        "whitened": "Pre-whitened RIE",
        "mcd": "MCD",
    },
)


@dataclass(frozen=True)
class Design:
    question: str
    variables: int
    rows: str = "independent"
    outliers: str = "none"


def replicate(sites: Sites | None, rng: Generator) -> pd.DataFrame:
    """One draw of each design: question, variables, rows, outliers, estimator, measure, value."""
    sites = sites or grid_sites(GRID_SIDE)
    if len(sites.points) < FEWEST_TO_SCREEN:
        raise InputError(f"This simulation needs a map of at least {FEWEST_TO_SCREEN} places. Use the grid.")
    return pd.DataFrame(
        {**vars(design), "estimator": estimator, "measure": measure, "value": value}
        for design in _designs(len(sites.points))
        for estimator, measures in _trial(design, sites, rng).items()
        for measure, value in measures.items()
    )


def losses(matrix: Floats, truth: Floats) -> dict[str, float]:
    """Frobenius, minimum-variance and Stein's loss. A singular matrix has only the first."""
    p = len(truth)
    minimum_variance = stein = np.nan
    eigenvalues, axes = np.linalg.eigh(matrix)
    if not is_null(eigenvalues).any():
        precision = np.linalg.inv(truth)
        risk = (
            np.sum(np.einsum("ak,ak->k", axes, truth @ axes) / eigenvalues**2) / np.sum(1 / eigenvalues) ** 2
        )
        minimum_variance = p * risk - p / np.trace(precision)
        log_ratio = np.log(eigenvalues).sum() - np.linalg.slogdet(truth).logabsdet
        stein = (np.sum(precision * matrix) - log_ratio) / p - 1
    frobenius = np.sum((matrix - truth) ** 2) / p
    return {"frobenius": frobenius, "minimum_variance": minimum_variance, "stein": stein}


def _designs(n: int) -> Iterator[Design]:
    widest = max(WIDTHS[0], MOST_VALUES // n)
    yield from (Design("width", p) for p in WIDTHS if p <= widest)
    p = min(WIDTH, widest)
    yield from (Design("dependence", p, rows) for rows in DEPENDENCE)
    for rows in ("independent", "rho 0.8"):
        yield from (Design("outliers", p, rows, outliers) for outliers in ("scatter", "shift"))


def _trial(design: Design, sites: Sites, rng: Generator) -> dict[str, dict[str, float]]:
    clean, truth = _draw(design, sites.adjacency.standardised("row"), rng)
    values = _spoil(clean, design.outliers, rng)
    ids, points, sample = sites.points.index, sites.points.to_numpy(), sample_of(values)
    results = {}
    for name in ESTIMATORS[design.question]:
        extra = {}
        if name == "oracle":
            matrix = _oracle(sample_of(clean), truth)
        elif name == "mcd":
            matrix = unit_diagonal(mcd(values).covariance)
        elif name == "whitened":
            if (whitening := whiten(sample, sites.adjacency)) is None:
                continue
            matrix = whitening.correlation
        elif name == "random_folds":
            matrix = estimate(sample, "blocked", ids, None).correlation
        elif name == "default":
            rows = choose_rows(pd.DataFrame(values), screen=True)
            matrix = estimate(rows.sample, "rie", ids[rows.kept], points[rows.kept]).correlation
            extra = {"screened": rows.screened.mean()}
        else:
            matrix = estimate(sample, name, ids, points).correlation
        results[name] = losses(matrix, truth) | extra
    best = results["oracle"]["minimum_variance"]
    return {
        name: found | {"oracle_ratio": found["minimum_variance"] / best} for name, found in results.items()
    }


def _draw(design: Design, weights: csr_array, rng: Generator) -> tuple[Floats, Floats]:
    """Rows (n, p) whose expected sample covariance is the correlation matrix returned with them."""
    p, rhos = design.variables, DEPENDENCE[design.rows]
    root = np.linalg.qr(rng.standard_normal((p, p))).Q / np.sqrt(np.arange(1, p + 1))
    root /= np.linalg.norm(root, axis=1, keepdims=True)
    variance = {rho: expected_variance(weights, rho) for rho in set(rhos)}
    noise = np.split(rng.standard_normal((weights.shape[0], p)), [3, p // 3], axis=1)
    components = [
        solve(weights, rho, part) / variance[rho] ** 0.5 for rho, part in zip(rhos, noise, strict=True)
    ]
    return np.hstack(components) @ root.T, root @ root.T


def _spoil(values: Floats, outliers: str, rng: Generator) -> Floats:
    n, p = values.shape
    spoiled = values.copy()
    rows = rng.choice(n, max(1, round(OUTLYING_SHARE * n)), replace=False)
    if outliers == "scatter":
        spoiled[rows] = rng.normal(0, SCATTER_SCALE, (len(rows), p))
    elif outliers == "shift":
        spoiled[rows] += rng.choice([-SHIFT, SHIFT], p)
    return spoiled


def _oracle(sample: Sample, truth: Floats) -> Floats:
    variances = np.einsum("ak,ak->k", sample.axes, truth @ sample.axes)
    null = is_null(sample.eigenvalues)
    if null.any():
        variances[null] = variances[null].mean()
    return Estimate(sample, variances, "oracle").correlation

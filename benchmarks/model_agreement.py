"""Compare the spatial fits, impacts and Lagrange tests with spreg's, on Columbus and on a study's map.

    python -m benchmarks.model_agreement STUDY OUTCOME PREDICTOR...

Estimates differ in standard errors, log-likelihoods absolutely, and the rest relatively.
"""

import argparse
import contextlib
import io

import geopandas as gpd
import libpysal
import numpy as np
import pandas as pd
import spreg
from scipy.sparse import csr_matrix

import vicinal
from vicinal.modelling.diagnostics import lagrange_tests
from vicinal.modelling.spatial import fit_error, fit_lag, impacts
from vicinal.weights.adjacency import Adjacency

TESTS = {"error": "lme", "lag": "lml", "robust_error": "rlme", "robust_lag": "rlml"}


def relative(ours, theirs) -> float:
    return np.abs(np.divide(ours, theirs) - 1).max()


def differences(values: pd.DataFrame, graph) -> dict[str, float]:
    """The largest difference of each kind. The first column is the outcome."""
    W = Adjacency.from_graph(graph, values.index).standardised("row")
    y, x = np.hsplit(values.to_numpy(float), [1])
    ours = y[:, 0], np.column_stack([np.ones(len(y)), x]), W
    w = libpysal.weights.WSP(csr_matrix(W)).to_W(silence_warnings=True)
    with contextlib.redirect_stdout(io.StringIO()):
        error, lag = spreg.ML_Error(y, x, w), spreg.ML_Lag(y, x, w, spat_impacts=None)
    found = {"places": len(y), "islands": len(w.islands)}
    for name, fit, peer in ("error", fit_error(*ours), error), ("lag", fit_lag(*ours), lag):
        estimates = np.append(fit.estimates, fit.parameter)
        found[f"{name}: parameter"] = fit.parameter
        found[f"{name}: estimates"] = np.abs((estimates - peer.betas.ravel()) / peer.std_err).max()
        found[f"{name}: standard errors"] = relative([*fit.std_errors, fit.parameter_error], peer.std_err)
        found[f"{name}: log-likelihood"] = abs(fit.log_likelihood - peer.logll)
    effects = impacts(fit, np.random.default_rng(0))
    multipliers = spreg.sputils.spmultiplier(w, lag.rho, method="full")
    for name, key in {"direct": "adi", "indirect": "aii", "total": "ati"}.items():
        found[f"{name} impacts"] = relative(getattr(effects, name), multipliers[key] * lag.betas[:-1, 0])
    tests = spreg.LMtests(spreg.OLS(y, x), w)
    found["Lagrange tests"] = max(
        relative(statistic, getattr(tests, TESTS[name])[0])
        for name, (statistic, _) in lagrange_tests(*ours).items()
    )
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study")
    parser.add_argument("variables", nargs="+")
    options = parser.parse_args()
    columbus = gpd.read_file(libpysal.examples.get_path("columbus.shp"))
    study = vicinal.load(options.study)
    values = study.values[options.variables].dropna()
    shapes = study.geometry[values.index]
    table = {
        "Columbus": differences(columbus[["CRIME", "INC", "HOVAL"]], vicinal.neighbours(columbus.geometry)),
        "study, borders": differences(values, libpysal.graph.Graph.build_contiguity(shapes, rook=False)),
    }
    print(pd.DataFrame(table).to_string(float_format="{:.4g}".format))


if __name__ == "__main__":
    main()

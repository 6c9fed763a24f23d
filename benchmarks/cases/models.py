"""Spatial error and lag fits, with their standard errors.

Each of spreg's methods inverts I - rho W for its variance. Where that is too large, our whole fit is set
against only its search for the estimate, by sparse LU.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar

from benchmarks.harness import Call, Case
from benchmarks.scenes import Scene
from vicinal.modelling.spatial import fit_error, fit_lag
from vicinal.weights.adjacency import Adjacency

LARGEST_FOR_DENSE = 5000
LARGEST_FOR_SEARCH = 40_000


def cases(scene: Scene) -> Iterator[Case]:
    data = scene.data(4)
    W = Adjacency.from_graph(scene.graph, data.index).standardised("row")
    y, X = data.to_numpy()[:, :1], np.column_stack([np.ones(scene.units), data.to_numpy()[:, 1:]])
    w = scene.graph.to_W()
    w.transform = "r"

    def whole(model, method):
        import spreg

        (spreg.ml_lag.BaseML_Lag if model == "lag" else spreg.ml_error.BaseML_Error)(y, X, w, method=method)

    def search(model):
        import spreg

        identity = sparse.identity(scene.units, format="csc")
        if model == "lag":
            loss = spreg.ml_lag.lag_c_loglik_sp
            columns = [column - X @ np.linalg.lstsq(X, column)[0] for column in (y, W @ y)]
        else:
            loss, columns = spreg.ml_error.err_c_loglik_sp, [y, W @ y, X, W @ X]
        arguments = (scene.units, *columns, identity, w.sparse.tocsc())
        minimize_scalar(loss, bounds=(-1, 1), args=arguments, options={"xatol": 1e-7})

    for model, fit in {"error": fit_error, "lag": fit_lag}.items():
        peers = {}
        if scene.units <= LARGEST_FOR_DENSE:
            peers = {
                f"spreg {method}": Call(partial(whole, model, method)) for method in ("LU", "ord", "full")
            }
        elif scene.units <= LARGEST_FOR_SEARCH:
            peers = {"spreg LU, without its variance": Call(partial(search, model))}
        ours = Call(partial(fit, y[:, 0], X, W))
        yield Case(f"Spatial {model} model", ours, peers, variables=4, target=5 if peers else None)

import numpy as np
import pytest
from libpysal.graph import Graph
from support import lines
from support.maps import FILES, example, from_r

from vicinal.robust.slopes import moran_slopes
from vicinal.weights.adjacency import Adjacency

# On this variable robust::lmRob starts from a local S-minimum, slope 0.63 against robustbase's 0.85.
LMROB_LOCAL_MINIMUM = "BIR74"


@pytest.mark.parametrize("name", FILES)
def test_lines_agree_with_robustbase_for_every_seed(name):
    frame = example(name)
    whole = Adjacency.from_graph(Graph.build_contiguity(frame, rook=False), frame.index.sort_values())
    adjacency, _ = whole.restrict(np.ones(len(frame), dtype=bool))
    weights = adjacency.standardised("row")
    for variable, expected in from_r("robust_slopes")[name].items():
        values = frame[variable][adjacency.ids].to_numpy(dtype=float)
        x = lines.standardised(values)
        unit = np.ptp(values) / np.ptp(x)
        adaptive = expected["lmRob_adaptive"]
        if variable == LMROB_LOCAL_MINIMUM:
            start = adaptive["initial"]
            scale = lines.s_scale(weights @ values - start["intercept"] - start["slope"] * values)
            assert scale > expected["S"]["scale"]
            adaptive = {"slope": lines.rewlse(values, weights @ values, **expected["S"])[0]}
        for seed in range(25):
            fit = moran_slopes(x, weights, np.arange(len(x))[None], trim=False, seed=seed)
            s, lts, mm, rewlse = fit.slopes[0]
            assert (s, mm) == pytest.approx((expected["S"]["slope"], expected["MM"]["slope"]), abs=1e-4)
            assert fit.scales[0] * unit == pytest.approx(expected["S"]["scale"], rel=1e-5)
            assert rewlse == pytest.approx(adaptive["slope"], abs=0.05)
            squares = lines.trimmed_squares(weights @ x - fit.intercepts[0, 1] - lts * x) * unit**2
            assert squares == pytest.approx(expected["LTS"]["alpha_0.5"]["raw"]["objective"], rel=1e-8)

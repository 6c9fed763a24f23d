import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from support.fragility import analyse, field, scattered

import vicinal

MAP = scattered(150)


def with_p(p):
    """Values whose Moran test has this p-value, by a long permutation test."""

    def values(weight):
        return field(MAP, 0, 1) + weight * field(MAP, 0.9, 2)

    def excess(weight):
        return vicinal.autocorrelation(values(weight), MAP, "moran", 299_999, alpha=p)["p_greater"].item() - p

    return values(brentq(excess, 0, 1, xtol=1e-4))


@pytest.mark.parametrize("permutations", [None, 99_999])
def test_a_close_call_draws_on_until_the_seed_does_not_decide_it(permutations):
    values = with_p(0.053)
    table = pd.concat(vicinal.autocorrelation(values, MAP, "moran", permutations, seed=s) for s in range(30))
    assert (table["p_permutation"] <= 0.05).sum() <= 1
    assert table["permutations"].median() == 99_999
    assert table["borderline"].sum() <= 3


def test_the_doubt_is_that_of_the_corrected_decision():
    values = with_p(0.025)
    alone = vicinal.autocorrelation(values, MAP, "moran").iloc[0]
    assert (alone.permutations <= 9999, alone.borderline) == (True, False)
    both = pd.DataFrame({"close": values, "noise": field(MAP, 0, 1)})
    table = vicinal.autocorrelation(both, MAP, "moran")
    assert table[["permutations", "borderline"]].to_numpy().tolist() == [[99_999, True], [999, False]]


def test_a_verdict_that_hangs_on_the_seed_is_marked():
    data = {f"v{seed}": field(MAP, 0.2, seed) for seed in range(6)}
    runs = pd.concat(analyse(data, MAP, permutations=499, seed=seed)["verdicts"] for seed in range(3))
    assert runs["borderline"].any()
    assert runs[~runs["borderline"]].groupby("variable")["verdict"].nunique().max() == 1


def test_too_few_shuffles_are_named_wherever_no_discovery_was_possible():
    data = pd.DataFrame({f"v{seed}": field(MAP, 0.9 * (seed == 0), seed) for seed in range(4)})
    table = vicinal.autocorrelation(data, MAP, "rank_moran", 19)
    assert (table["reason"] == "too_few_permutations").all()
    verdicts = analyse(data, MAP, permutations=19)["verdicts"]
    assert (verdicts[["verdict", "reason"]] == np.array(["not_tested", "too_few_permutations"])).all(
        axis=None
    )
    assert (vicinal.autocorrelation(data, MAP, "rank_moran", 199)["reason"] == "").all()

"""Measure the 90% intervals of an index's ranks, on a real map's values, sizes and margins of error.

    python -m benchmarks.index_accuracy STUDY UP DOWN

UP and DOWN name two variables with margins. Their values are the truth, and each survey adds errors at those
margins. A case gives the per cent of true ranks covered: of all places, of the smallest tenth and of the
tenth that ranks highest. `firm` counts the places whose interval lies in the highest tenth, and `wrong`
those of them whose true rank does not.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import norm

import vicinal

SURVEYS = 10
CASES = ("independent", "correlated", "gaps", "counts", "noise", "noise in counts")


def true_ranks(truth, rng):
    """Under weights that are each from half to double the stated ones. Ties are broken at random."""
    scores = norm.ppf(truth.rank() / (len(truth) + 1)) * [1, -1] @ 2 ** rng.uniform(-1, 1, 2)
    return pd.Series(scores + 1e-9 * rng.random(len(truth)), truth.index).rank(ascending=False)


def survey(real, case, rng):
    """The truth, and a dataset that estimates it."""
    truth = real.values * 0 + real.values.median() if "noise" in case else real.values
    if "counts" in case:
        # About one event in a thousand residents, so that small places have none or a few.
        truth = truth / truth.median() / 1000
        bases = pd.DataFrame(dict.fromkeys(truth, real.population))
        models = pd.DataFrame({"model": "events"}, truth.columns)
        return truth, vicinal.Dataset.of(rng.poisson(truth * bases) / bases, bases=bases, variables=models)
    shared = -0.7 * (case == "correlated")
    noise = rng.multivariate_normal([0, 0], [[1, shared], [shared, 1]], len(truth))
    return truth, replace(real, values=truth + real.errors[truth.columns] * noise)


def measure(real, case, rng):
    truth, dataset = survey(real, case, rng)
    up, down = truth.columns
    # Just over half, so that a place without the other part keeps its score.
    weights = {up: 1.001}
    if case == "gaps":
        values = dataset.values.assign(**{down: dataset.values[down].mask(rng.random(len(truth)) < 0.2)})
        dataset = replace(dataset, values=values)
    found = vicinal.composite_index(dataset, up=[up], down=[down], weights=weights, seed=rng.integers(2**32))
    scores, ranks, tenth = found.scores, true_ranks(truth, rng), len(truth) // 10
    covered, firm = 100 * ranks.between(scores["rank_low"], scores["rank_high"]), scores["rank_high"] <= tenth
    return {
        "all": covered.mean(),
        "smallest": covered[real.population.rank() <= tenth].mean(),
        "highest": covered[scores["rank"] <= tenth].mean(),
        "width": 100 * (scores["rank_high"] - scores["rank_low"]).median() / len(truth),
        "firm": firm.sum(),
        "wrong": (firm & (ranks > tenth)).sum(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("study", "up", "down"):
        parser.add_argument(name)
    given = parser.parse_args()
    real = vicinal.load(given.study).select([given.up, given.down])
    real = real.at((real.values + real.errors).dropna().index)
    rng = np.random.default_rng(2027)
    rows = {case: pd.DataFrame(measure(real, case, rng) for _ in range(SURVEYS)).mean() for case in CASES}
    print(len(real.ids), "places\n", pd.DataFrame(rows).T.round(1))


if __name__ == "__main__":
    main()

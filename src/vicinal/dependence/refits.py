"""The tests that redo a whole computation on every shuffle: Dray's parts and the robust slopes."""

from collections.abc import Callable, Sequence

import numpy as np

from vicinal.data.codes import Reason
from vicinal.dependence.engine import Tails, permutation_test
from vicinal.dependence.moments import deviations
from vicinal.dependence.options import DRAY_TESTS, Alternative, Options
from vicinal.dependence.results import Result
from vicinal.dependence.shuffles import Shuffles
from vicinal.dependence.spectrum import Spectrum
from vicinal.dependence.subgraphs import Subgraph
from vicinal.frames import Floats, Integers
from vicinal.kernels import map_threads
from vicinal.robust.scale import median_and_mad, scores
from vicinal.robust.slopes import METHODS, SlopeFitter

TIE = 1e-9
# Shuffles per batch: whole vectors of them, and enough on a small map to outweigh the cost of a call.
LEAST_BATCH, BATCH_VALUES = 32, 200_000
# Slopes are fitted one map at a time, so more would only fill the memory.
LEAST_SLOPES = 8
# Chebyshev terms for the test, which is exact with any number, and for the reported statistic.
TESTED_TERMS, REPORTED_TERMS = 16, 512


def dray_tests(values: Floats, spectrum: Spectrum, shuffles: Shuffles, options: Options) -> dict[str, Result]:
    """S+ is tested upward and S- downward. Two-sided doubles both, so that the smaller tests them jointly."""
    centred = deviations(values)
    observed = spectrum.parts(centred[None], TESTED_TERMS)[0]

    def parts(maps: Floats, positions: Integers) -> Floats:
        return spectrum.parts(maps, TESTED_TERMS)[:, positions]

    tails, means = batched_test(parts, centred, observed, shuffles, options.stops(DRAY_TESTS[0]))
    reported = spectrum.parts(centred[None], REPORTED_TERMS)[0]
    directions: tuple[Alternative, ...] = ("greater", "less")
    results = {}
    for position, (test, direction) in enumerate(zip(DRAY_TESTS, directions, strict=True)):
        result = Result(float(reported[position]), float(means[position])).with_tails(
            tails, position, direction
        )
        if options.alternative == "two-sided":
            result = result._replace(p_permutation=float(np.minimum(1, 2 * result.p_permutation)))
        results[test] = result
    return results


def slope_tests(
    values: Floats, tests: Sequence[str], subgraph: Subgraph, bands: Integers, options: Options
) -> dict[str, Result]:
    """Robust slopes of the row-weighted lag on the value. Shuffled data get the identical algorithm."""
    centre, scale = median_and_mad(values)
    if 2 * np.count_nonzero(values == centre) > len(values):
        return dict.fromkeys(tests, Result(reason=Reason.TIES))
    x = scores(values, centre, scale)
    columns = np.array([METHODS.index(test) for test in tests])
    fitter = SlopeFitter(x, subgraph.adjacency.matrix, options.trim, options.seed)
    reported = tested = fitter.fit(fitter.x[None], tests)
    slopes = reported.slopes[0, columns]
    tails, means = Tails(*np.zeros((3, len(tests)), dtype=np.int64)), np.full(len(tests), np.nan)
    if stops := options.stops(tests[0]):
        units, weights = subgraph.for_slopes
        if weights is not subgraph.adjacency.matrix:
            # The numbering picks the search's starts, so the observed map must get the shuffles' own.
            fitter = SlopeFitter(x[units], weights, options.trim, options.seed)
            tested = fitter.fit(fitter.x[None], tests)

        def refit(maps: Floats, positions: Integers) -> Floats:
            return fitter.fit(maps, [tests[it] for it in positions]).slopes[:, columns[positions]]

        shuffles = Shuffles.draw(subgraph.n, options.seed, bands[units])
        tails, means = batched_test(refit, fitter.x, tested.slopes[0, columns], shuffles, stops, LEAST_SLOPES)
    intercepts = centre * (1 - slopes) + scale * reported.intercepts[0, columns]
    return {
        test: Result(reason=Reason.NO_FIT)
        if np.isnan(slopes[position])
        else Result(
            float(slopes[position]),
            float(means[position]),
            reason=Reason.EXACT_FIT if reported.exact[0] else "",
            intercept=float(intercepts[position]),
            trimmed_share=reported.trimmed_share,
        ).with_tails(tails, position, options.alternative)
        for position, test in enumerate(tests)
    }


def batched_test(
    statistics: Callable[[Floats, Integers], Floats],
    values: Floats,
    observed: Floats,
    shuffles: Shuffles,
    stops: list[int],
    least: int = LEAST_BATCH,
) -> tuple[Tails, Floats]:
    """The tails and null means of `statistics(maps, positions)`, where each map is a shuffle of `values`."""
    totals = np.zeros(len(observed))
    size = least * max(1, BATCH_VALUES // (least * len(values)))

    def in_batches(numbers: Integers, positions: Integers) -> Floats:
        batches = np.split(numbers, range(size, len(numbers), size))
        parts = map_threads(lambda batch: statistics(shuffles.arranged(values, batch), positions), batches)
        shuffled = np.concatenate(parts)
        totals[positions] += shuffled.cumsum(axis=0)[-1]  # in one order, however many columns there are
        return shuffled

    tails = permutation_test(in_batches, observed, TIE, shuffles, stops)
    return tails, totals / np.where(tails.used > 0, tails.used, np.nan)

"""The library's answers to "how fragile is this test?"."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vicinal.data.dataset import Dataset
from vicinal.dependence.moments import normal_p
from vicinal.dependence.options import (
    CLASSIC_TESTS,
    DRAY_TESTS,
    OTHER_PERMUTATIONS,
    Alternative,
    Options,
)
from vicinal.dependence.tables import global_table
from vicinal.errors import InputError, some, suggestion
from vicinal.fragility.baseline import Baseline
from vicinal.fragility.blocks import to_tables
from vicinal.fragility.curves import SHIFTS
from vicinal.fragility.dray import DrayBaseline
from vicinal.fragility.influence import (
    by_recomputing,
    by_retesting,
    by_updating,
    can_update,
    most_influential,
)
from vicinal.fragility.resistance import MAX_UNITS, Rows, resistance_rows
from vicinal.fragility.subgraphs import Subgraphs
from vicinal.fragility.variable import Variable, variables_in
from vicinal.frames import LARGEST_VALUE, Floats, Integers
from vicinal.weights.adjacency import Adjacency

Assumption = Literal["randomisation", "normality"]
RECOMPUTED_UNITS = 10


@dataclass(frozen=True)
class Resistance:
    """What it takes to overturn each test, on the data at hand and in the worst case."""

    summary: pd.DataFrame
    """One row per variable, test and search: `units`, `p_before`, `p_after`, `goal`, `bound`, `cap` ..."""
    witnesses: pd.DataFrame
    """The changes behind each answer: `id`, `old_value` and `new_value`, which is NaN for a removal."""
    worst_case: pd.DataFrame
    """One row per variable, test and goal, when corrupt units may take any value."""
    worst_case_witnesses: pd.DataFrame
    """The changes behind each worst case, to the data or to the rearrangement that its `start` names."""
    rearrangements: pd.DataFrame
    """The `value` of each `id` at the start of a worst case whose goal the data already meet."""


def resistance(
    data: pd.DataFrame | pd.Series | Dataset,
    graph: Any,
    alternative: Alternative = "greater",
    tests: str | Iterable[str] = (*CLASSIC_TESTS, "mm"),
    alpha: float = 0.05,
    style: str = "row",
    max_units: int = MAX_UNITS,
    assumption: Assumption = "randomisation",
    permutations: int = OTHER_PERMUTATIONS,
    trim: bool = True,
    seed: int = 1,
    *,
    population: pd.Series | None = None,
    errors: pd.DataFrame | pd.Series | None = None,
) -> Resistance:
    """Find few units that overturn each test (Ylvisaker 1977), and prove it by running the test again.

    `data` and `graph` are as for `autocorrelation`. All tests but the robust slopes get three searches:
    `one_value` shifts one value by as little as it can, `plausible` moves values to the observed minimum,
    median or maximum, and `removal` leaves units out. All but Geary and G get a worst case for acceptance
    and one for rejection. `bound` says whether a count is `exact` or `at_most`; `none_within` means that no
    flip was found within `cap` units. Given frames, `one_value` may make a value negative where none was,
    except for G. For a Dataset it may not.

    tests, alternative, style: as for `autocorrelation`.
    alpha: the level that a p-value must cross.
    max_units: where the greedy searches give up. They never go beyond half of the map.
    assumption: the null variance of Moran and Geary.
    permutations, trim: for the test of a robust slope on the data as they are. Dray's tests take
        `permutations` for every witness too.
    seed: for those tests and for the rearrangements.
    population, errors: as for `autocorrelation`.

    Returns a `Resistance`: `.summary` has a row per variable, test and search, `.witnesses` the changes
    behind each, and `.worst_case` a row per variable, test and goal.

    >>> from libpysal.weights import lat2W
    >>> ramp = pd.Series(range(100), name="ramp")
    >>> found = resistance(ramp, lat2W(10, 10), tests=["moran", "rank_moran"]).summary
    >>> found.query("search == 'one_value'")[["test", "bound"]].to_numpy().tolist()
    [['moran', 'exact'], ['rank_moran', 'none_within']]
    """
    tests = (tests,) if isinstance(tests, str) else tuple(tests)
    options = _options(
        tests, permutations, seed=seed, style=style, alternative=alternative, trim=trim, alpha=alpha
    )
    if isinstance(max_units, bool) or not isinstance(max_units, Integral) or max_units < 1:
        raise InputError(f"`max_units` must be a whole number above 0, got {max_units!r}.")
    dataset = Dataset.of(data, population, errors=errors, largest=LARGEST_VALUE)
    results, subgraphs, variables = _tested(dataset, graph, options, for_search=True)

    def rows() -> Rows:
        for result in results.itertuples(index=False):
            variable = variables[result.variable]
            baseline = _baseline(variable, subgraphs, result.test, style, assumption)
            if result.test in DRAY_TESTS:
                baseline = DrayBaseline(variable, subgraphs.in_order, result.test, style, options=options)
            for table, block in resistance_rows(
                baseline, result, options, int(max_units), keep_sign=isinstance(data, Dataset)
            ):
                yield table, {"variable": variable.name, **block}

    names = ["resistance", *(field.name for field in fields(Resistance)[1:])]
    return Resistance(*to_tables(rows(), names, dataset.ids.to_flat_index()).values())


def influence(
    values: pd.Series | Dataset,
    graph: Any,
    test: str = "moran",
    shifts: ArrayLike | None = None,
    units: Iterable[Hashable] | None = None,
    alternative: Alternative = "greater",
    style: str = "row",
    assumption: Assumption = "randomisation",
    permutations: int = 199,
    trim: bool = True,
    seed: int = 1,
    *,
    population: pd.Series | None = None,
    errors: pd.DataFrame | pd.Series | None = None,
) -> pd.DataFrame:
    """The test's result when one unit's value is shifted, for a hair-plot (Genton and Ruiz-Gazen 2010).

    Returns, per unit and shift, `id`, `shift`, `shift_sd`, `value`, `statistic`, `z_score`, `p_value` and
    `influence`, which is n times the change in the p-value. Moran, rank Moran, Geary and G are updated at
    constant cost, with analytic p-values. The other tests are run again for each row, with `permutations`.

    values: one variable, as a Series or a Dataset.
    graph, test, alternative, style, trim, seed: as for `autocorrelation`, with a single test.
    assumption: the null variance of Moran and Geary, `randomisation` or `normality`.
    shifts: added to the value, in its own units; an infinite one gives the limit. By default 0, both limits
        and, either way, 0.5, 1, 2 ... 16,384 standard deviations. G is NaN where a value would be negative.
    units: identifiers. By default all that are tested or, if the test must be run again, the ten that can
        move rank Moran furthest.
    population, errors: as for `autocorrelation`. Within bands of like size, and for a Dataset's count, every
        test must be run again.

    >>> from libpysal.weights import lat2W
    >>> hair = influence(pd.Series(range(25)), lat2W(5, 5), shifts=[0, np.inf], units=[12])
    >>> hair["statistic"].round(2).tolist()
    [0.84, -0.04]
    """
    options = _options((test,), permutations, seed=seed, style=style, alternative=alternative, trim=trim)
    dataset = Dataset.of(values, population, errors=errors, largest=LARGEST_VALUE)
    if len(dataset.variables) != 1:
        raise InputError(f"Influence takes one variable, got {some(dataset.variables.index)}. Select one.")
    results, subgraphs, variables = _tested(dataset, graph, options, for_search=False)
    [name] = variables
    if results["statistic"].isna().all():
        raise InputError(f"The test {test!r} is not defined for {name!r}: {results['reason'].iloc[0]}.")
    baseline = _baseline(variables[name], subgraphs, test, style, assumption)
    ids = dataset.ids.to_flat_index()[baseline.subgraph.positions]
    chosen, shifts = _chosen_units(baseline, ids, units), _checked_shifts(baseline, shifts)
    if test in CLASSIC_TESTS:
        statistic, z, p = (by_updating if can_update(baseline) else by_retesting)(
            baseline, chosen, shifts, options
        )
        before = normal_p(baseline.z, alternative)
    else:
        statistic, z, p = by_recomputing(baseline, chosen, shifts, options)
        before = results["p_permutation"].iloc[0]
    shift = np.tile(shifts, len(chosen))
    return pd.DataFrame(
        {
            "id": ids[chosen].repeat(len(shifts)),
            "shift": shift,
            "shift_sd": shift / baseline.deviation,
            "value": baseline.values[chosen].repeat(len(shifts)) + shift,
            "statistic": statistic.T.ravel(),
            "z_score": z.T.ravel(),
            "p_value": p.T.ravel(),
            "influence": baseline.subgraph.n * (p.T.ravel() - before),
        },
        copy=False,
    )


def _options(tests: tuple[str, ...], permutations: int, **settings: Any) -> Options:
    """Only the tests that have no analytic p-value are shuffled."""
    analytic = set(tests) <= set(CLASSIC_TESTS)
    options = Options(
        tests=tests, permutations=0, other_permutations=0 if analytic else permutations, **settings
    )
    if not analytic and not permutations:
        raise InputError(
            "Only Moran, rank Moran, Geary and G have analytic tests. Give `permutations` above 0."
        )
    return options


def _tested(
    dataset: Dataset, graph: Any, options: Options, for_search: bool
) -> tuple[pd.DataFrame, Subgraphs, dict[Hashable, Variable]]:
    """The tests of the data as they are."""
    adjacency = Adjacency.from_graph(graph, dataset.ids)
    return global_table(dataset, adjacency, options), Subgraphs(adjacency, for_search), variables_in(dataset)


def _baseline(variable: Variable, subgraphs: Subgraphs, test: str, style: str, assumption: str) -> Baseline:
    choices = ("randomisation", "normality")
    if assumption not in choices:
        raise InputError(f"There is no assumption {assumption!r}. {suggestion(str(assumption), choices)}")
    if assumption == "normality" and variable.sizes is not None:
        raise InputError(
            "`assumption='normality'` takes all units to be alike. Leave it out, "
            "or else `population` and `errors`."
        )
    return Baseline(
        variable, subgraphs, test, style, assumption == "normality" and test in ("moran", "geary")
    )


def _chosen_units(baseline: Baseline, ids: pd.Index, units: Iterable[Hashable] | None) -> Integers:
    if units is None:
        return (
            np.arange(baseline.subgraph.n)
            if can_update(baseline)
            else most_influential(baseline, RECOMPUTED_UNITS)
        )
    wanted = [units] if isinstance(units, str) or not isinstance(units, Iterable) else list(units)
    positions = ids.get_indexer(wanted)
    if absent := [unit for unit, position in zip(wanted, positions, strict=True) if position < 0]:
        raise InputError(
            f"The units {some(absent)} are unknown, missing or islands. Choose units that are tested."
        )
    if not wanted:
        raise InputError("`units` is empty. Give identifiers, or leave it out.")
    return np.unique(positions)


def _checked_shifts(baseline: Baseline, shifts: ArrayLike | None) -> Floats:
    if shifts is None:
        return np.sort([-np.inf, 0, np.inf, *baseline.deviation * SHIFTS])
    checked = pd.to_numeric(np.ravel(shifts), errors="coerce").astype(np.float64)
    if not len(checked) or np.isnan(checked).any():
        raise InputError(f"`shifts` must be one or more numbers, got {shifts!r}.")
    return checked

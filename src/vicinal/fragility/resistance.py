"""The resistance of one test of one variable, as rows of the tables."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from vicinal.data.codes import Reason
from vicinal.dependence.moments import normal_p
from vicinal.dependence.options import DRAY_TESTS, SLOPE_TESTS, Options
from vicinal.fragility.baseline import Baseline, Witness
from vicinal.fragility.blocks import Block
from vicinal.fragility.curves import one_value, trace
from vicinal.fragility.dray import DrayBaseline
from vicinal.fragility.hairs import hair_blocks
from vicinal.fragility.search.breakdown import breakdown, fewest_permutations, forced_by_breakdown, slope_test
from vicinal.fragility.search.goal import Goal
from vicinal.fragility.search.greedy import plausible, removal, removal_cap, shortest
from vicinal.fragility.search.worst_case import (
    contrary_start,
    forced_by_search,
    forced_by_spikes,
    forced_in_ranks,
    most_corrupt,
    most_spikes,
    rearrangements,
)

SEARCHES = ("one_value", "plausible", "removal")
MORAN_TESTS = ("moran", "rank_moran")
MAX_UNITS = 100

# The name of a table, and some of its rows.
Rows = Iterator[tuple[str, Block]]


def resistance_rows(
    baseline: Baseline,
    result: Any,
    options: Options,
    max_units: int,
    keep_sign: bool,
    for_report: bool = False,
) -> Rows:
    """`result` is the test's row of the autocorrelation table.

    `keep_sign` keeps the one wild value from being negative if no value is. `for_report` adds the hairs, and
    leaves out the rearrangements, which are as long as the map.
    """
    if np.isnan(result.statistic):
        rows = _untested(baseline.test, result.reason, options)
    elif baseline.test in SLOPE_TESTS:
        rows = _slope_rows(baseline, result.statistic, result.p_permutation, options)
    elif isinstance(baseline, DrayBaseline):
        rows = _dray_rows(baseline, result.p_permutation, min(max_units, most_corrupt(baseline)), keep_sign)
    else:
        rows = _classic_rows(baseline, options, min(max_units, most_corrupt(baseline)), keep_sign, for_report)
    unwanted = "rearrangements" if for_report else ""
    return ((table, {"test": baseline.test, **block}) for table, block in rows if table != unwanted)


def _untested(test: str, reason: str, options: Options) -> Rows:
    if test not in SLOPE_TESTS:
        for search in SEARCHES:
            yield "resistance", {"search": search, "alternative": options.alternative, "reason": reason}
    if test in SLOPE_TESTS + MORAN_TESTS + DRAY_TESTS:
        yield "worst_case", {"reason": reason}


def _classic_rows(baseline: Baseline, options: Options, cap: int, keep_sign: bool, with_hairs: bool) -> Rows:
    p = float(normal_p(baseline.z, options.alternative))
    goal, curves = Goal.overturning(p, options.alternative, options.alpha), trace(baseline, keep_sign)
    witnesses = (
        one_value(baseline, goal, curves),
        plausible(baseline, goal, cap),
        removal(baseline, goal, cap),
    )
    before = {"goal": goal.name, "alternative": goal.alternative, "p_before": p, "z_before": baseline.z}
    yield from _searched(baseline, before, witnesses, cap)
    if with_hairs and baseline.test in MORAN_TESTS:
        yield from (("hairs", block) for block in hair_blocks(baseline, goal, curves))
    if baseline.test == "rank_moran":
        yield from _worst_case(baseline, goal, p, forced_in_ranks(baseline, goal, shortest(*witnesses[:2])))
        yield from _rearranged_rank_rows(baseline, goal.opposite, options)
    if baseline.test == "moran":
        for aim in sorted([goal, goal.opposite], key=lambda aim: aim.reject):
            witness = forced_by_spikes(baseline, aim)
            if aim == goal:
                # Spikes can fail where a share keeps them below 100%.
                yield from _worst_case(baseline, aim, p, witness or forced_by_search(baseline, aim))
            else:
                yield from _worst_case(baseline, aim, p, witness, cap=most_spikes(baseline))


def _searched(baseline: Baseline, before: Block, witnesses: Sequence[Witness | None], cap: int) -> Rows:
    for search, witness, most in zip(SEARCHES, witnesses, (1, cap, removal_cap(baseline, cap)), strict=True):
        yield "resistance", {"search": search, **before, **_answer(witness, most)}
        if witness:
            yield "witnesses", {"search": search, **_changes(baseline, witness)}


def _dray_rows(baseline: DrayBaseline, p: float, cap: int, keep_sign: bool) -> Rows:
    def forced(start: DrayBaseline, aim: Goal, known: Witness | None = None) -> Witness | None:
        if known and known.minimal:
            return known
        spike = one_value(start, aim, trace(start, keep_sign=False))
        return spike or shortest(known, start.trimmed(forced_by_search(start, aim), aim))

    goal = baseline.goal(p)
    witnesses = (
        one_value(baseline, goal, trace(baseline, keep_sign)),
        baseline.trimmed(plausible(baseline, goal, cap), goal),
        baseline.trimmed(removal(baseline, goal, cap), goal),
    )
    alternative = "two-sided" if goal.doubled else goal.alternative
    yield from _searched(
        baseline, {"goal": goal.name, "alternative": alternative, "p_before": p}, witnesses, cap
    )
    yield from _worst_case(baseline, goal, p, forced(baseline, goal, shortest(*witnesses[:2])))
    held = goal.opposite
    if start := contrary_start(baseline, held, baseline.options.seed):
        yield from _rearranged(start, held, start.p(held), forced(start, held))
    else:
        yield from _never_contrary(held)


def _rearranged_rank_rows(baseline: Baseline, goal: Goal, options: Options) -> Rows:
    start = contrary_start(baseline, goal, options.seed)
    if start is None:
        return _never_contrary(goal)
    return _rearranged(start, goal, start.p(goal), forced_by_search(start, goal))


def _slope_rows(baseline: Baseline, slope: float, p: float, options: Options) -> Rows:
    goal, limit = Goal.overturning(p, options.alternative, options.alpha), breakdown(baseline.subgraph)
    bounds = {"breakdown_at_least": limit.at_least, "breakdown_at_most": limit.at_most}
    yield from _worst_case(
        baseline, goal, p, forced_by_breakdown(baseline, slope, goal, limit, options), **bounds
    )
    held = goal.opposite
    for start in rearrangements(baseline, held, options.seed):
        before = slope_test(start, start.variable.values, fewest_permutations(held), options)
        if goal.met_by(before.p_permutation):
            witness = forced_by_breakdown(start, before.statistic, held, limit, options)
            yield from _rearranged(start, held, before.p_permutation, witness, **bounds)
            return
    yield from _never_contrary(held)


def _rearranged(start: Baseline, goal: Goal, p: float, witness: Witness | None, **more: object) -> Rows:
    yield from _worst_case(start, goal, p, witness, start="rearranged", **more)
    yield "rearrangements", {"goal": goal.name, "id": start.subgraph.positions, "value": start.values}


def _never_contrary(goal: Goal) -> Rows:
    """Every rearrangement met the goal too: the map is tiny, or hardly any values differ."""
    yield "worst_case", {"goal": goal.name, "reason": Reason.TOO_FEW_UNITS.value}


def _worst_case(baseline: Baseline, goal: Goal, p: float, witness: Witness | None, **more: object) -> Rows:
    share = len(witness.change) / baseline.subgraph.n if witness else np.nan
    answer = {"start": "observed", **_answer(witness, most_corrupt(baseline)), **more}
    yield "worst_case", {"goal": goal.name, "share": share, "p_before": p, **answer}
    if witness:
        yield "worst_case_witnesses", {"goal": goal.name, **_changes(baseline, witness)}


def _answer(witness: Witness | None, cap: int) -> Block:
    if witness is None:
        return {"bound": "none_within", "cap": cap}
    return {
        "units": len(witness.change),
        "found": True,
        "bound": "exact" if witness.minimal else "at_most",
        "cap": cap,
        "p_after": witness.p,
        "z_after": witness.z,
        "permutations": witness.permutations,
    }


def _changes(baseline: Baseline, witness: Witness) -> Block:
    units = witness.change.units
    return {
        "id": baseline.subgraph.positions[units],
        "old_value": baseline.values[units],
        "new_value": witness.change.values,
        "step": np.arange(1, len(units) + 1),
    }

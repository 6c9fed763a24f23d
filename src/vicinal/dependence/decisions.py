"""From p-values to verdicts: which calls need more shuffles, and which still hang on the seed."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vicinal.data.codes import Reason, Verdict
from vicinal.data.thresholds import DISPERSED_FACTOR
from vicinal.dependence.corrections import Correction, q_values
from vicinal.dependence.engine import ENOUGH, p_bounds
from vicinal.dependence.options import Options
from vicinal.frames import Flags, Floats, Integers

# The chance that unlimited shuffles would put a p-value beyond one of the bounds that decide here.
RISK = 0.01
# Each further round of a close call has this many times the shuffles of the last, and includes them.
GROWTH = 10
DRAWN = ["p_permutation", "p_greater", "p_less", "permutations", "expected"]


def settle(
    table: pd.DataFrame, options: Options, retest: Callable[[pd.Index, Options], pd.DataFrame]
) -> pd.DataFrame:
    """The `global_tests` of all variables, with more shuffles for every close call, and `borderline`.

    A call is a test's q-value at alpha, or either tail's at the level of its verdict.
    `retest(names, options)` gives the table of those variables alone.
    """
    table = table.reset_index(drop=True)
    table["borderline"] = np.zeros(len(table), dtype=bool)
    if not any(map(options.limit, options.tests)):
        return table
    alpha, correction, sides = options.alpha, options.correction, 1 + (options.alternative == "two-sided")
    for test in table["test"].unique():
        rows, limit = table.index[table["test"] == test], options.limit(test)
        while True:
            p, greater, less, used = (table[name].to_numpy()[rows] for name in DRAWN[:4])
            borderline, too_few = doubts(p, used, alpha, correction, sides)
            close = (borderline | verdict_doubts(greater, less, used, alpha, correction)[0]) & (used < limit)
            if not close.any():
                break
            fewest = int(used[close].min())
            again, more = rows[close & (used == fewest)], min(GROWTH * (fewest + 1) - 1, limit)
            longer = replace(options, tests=(test,), permutations=more, other_permutations=more, early=False)
            tested = retest(pd.Index(table["variable"][again]), longer).set_axis(again)
            table.loc[again, DRAWN] = tested[DRAWN]
        table.loc[rows, "q_value"] = q_values(p, correction)
        table.loc[rows[borderline], "borderline"] = True
        table.loc[rows[too_few], "reason"] = Reason.TOO_FEW_PERMUTATIONS.value
    return table


def judge(greater: Any, less: Any, alpha: float) -> NDArray[np.str_]:
    """The `Verdict`, from the p-values or q-values of both tails."""
    calm = np.where(less <= alpha / DISPERSED_FACTOR, Verdict.DISPERSED, Verdict.NO_EVIDENCE)
    return np.where(
        np.isnan(greater), Verdict.NOT_TESTED, np.where(greater <= alpha, Verdict.CLUSTERED, calm)
    )


def verdict_doubts(
    greater: Floats, less: Floats, used: Integers, alpha: float, correction: Correction
) -> tuple[Flags, Flags]:
    """The `doubts` of verdicts. Too few shuffles for "dispersed" count only if none went beyond the map."""
    borderline, too_few = doubts(greater, used, alpha, correction)
    below, unreachable = doubts(less, used, alpha / DISPERSED_FACTOR, correction)
    return borderline | below, too_few | (unreachable & (less <= 1 / (used + 1)))


def doubts(
    p: Floats, used: Integers, level: float, correction: Correction, sides: int = 1
) -> tuple[Flags, Flags]:
    """Per variable: whether more shuffles could change its decision, and whether too few bar a discovery.

    `p` is `sides` times a tail's p-value, and the decision is whether its q-value is at most `level`.
    """
    count = np.rint(np.nan_to_num(p, nan=1) / sides * (used + 1) - 1).astype(np.int64).clip(0, used)
    low, high = p_bounds(count, used, RISK)
    low, high = np.minimum(sides * low, p), np.maximum(sides * high, p)
    borderline = (q_values(low, correction) <= level) & (q_values(high, correction) > level)
    too_few = np.zeros(len(p), dtype=bool)
    # A test with a full tail may have stopped early, so its shuffles say nothing about the limit.
    for position in np.flatnonzero((count < ENOUGH) & (q_values(p, correction) > level)):
        best = p.copy()
        best[position] = sides / (used[position] + 1)
        too_few[position] = q_values(best, correction)[position] > level
    return borderline, too_few

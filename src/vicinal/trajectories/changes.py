"""Whether changes cluster: differential Moran, in its classic, rank and robust forms."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from vicinal.data.codes import Reason, Span
from vicinal.data.panel import Panel
from vicinal.data.thresholds import DISPERSED_FACTOR
from vicinal.dependence.corrections import q_values
from vicinal.dependence.decisions import judge
from vicinal.dependence.global_tests import global_tests
from vicinal.dependence.options import Options
from vicinal.dependence.sizes import follows_size
from vicinal.frames import Floats
from vicinal.trajectories.series import Series
from vicinal.weights.adjacency import Adjacency

TESTS = ("moran", "rank_moran", "mm")
PERMUTATIONS, SLOPE_PERMUTATIONS = 999, 99
# Changes that differ by less than this share of the values differ by rounding.
ROUNDING = 1e-12


def change_table(
    panel: Panel, variables: Sequence[Series], adjacency: Adjacency, options: Options
) -> pd.DataFrame:
    """A row per variable, span and test. Each span and test is corrected over the variables."""
    # Enough shuffles for one variable among many to pass the correction.
    lone = math.ceil(len(variables) / options.alpha)
    options = replace(
        options,
        tests=TESTS,
        permutations=max(PERMUTATIONS, 2 * DISPERSED_FACTOR * lone),
        other_permutations=max(SLOPE_PERMUTATIONS, lone),
    )
    spans = [
        (series, span, start)
        for series in variables
        for span, start in ((Span.LAST, max(len(series.times) - 2, 0)), (Span.WHOLE, series.first))
    ]
    changes = pd.DataFrame(np.column_stack([comparable_change(series, start) for series, _, start in spans]))
    sizes = pd.DataFrame(
        {at: change_sizes(changes[at].to_numpy(), it[0].sizes) for at, it in enumerate(spans)}
    )
    tests = global_tests(changes, changes, adjacency, options, sizes=sizes)[0]
    described = pd.DataFrame(
        {
            "variable": series.name,
            "span": str(span),
            "start": panel.periods[series.periods[start]],
            "end": panel.periods[series.periods[-1]],
            "reason": why_no_change(series, start),
        }
        for series, span, start in spans
    ).iloc[tests["variable"]]
    table = described.reset_index(drop=True).join(tests[["test", "n", "statistic"]])
    groups = tests.groupby([table["span"], table["test"]])
    greater, less = (groups[tail].transform(q_values, options.correction) for tail in ("p_greater", "p_less"))
    reason = table.pop("reason")
    return table.assign(
        p_value=tests["p_greater"],
        q_value=greater,
        verdict=judge(greater, less, options.alpha),
        reason=reason.where(reason != "", tests["reason"]),
    )


def why_no_change(series: Series, start: int) -> str:
    if len(series.times) < 2:
        return Reason.TOO_FEW_PERIODS.value
    if start < len(series.times) - 1 and not np.isnan(series.change(start, series.values)).all():
        return ""
    return (Reason.BREAK if series.is_broken.any() else Reason.MISSING).value


def comparable_change(series: Series, start: int) -> Floats:
    change = series.change(start, series.scaled)
    if why_no_change(series, start):
        return np.full(len(change), np.nan)
    is_shared = np.nanmax(change) - np.nanmin(change) <= ROUNDING * np.nanmax(np.abs(series.scaled))
    return 0 * change if is_shared else change


def change_sizes(change: Floats, sizes: Floats) -> Floats:
    """As `size_frame` has them."""
    both = ~np.isnan(change + sizes)
    is_banded = 2 * both.sum() > (~np.isnan(change)).sum() and not follows_size(change[both], sizes[both])
    return sizes if is_banded else np.full(len(sizes), np.nan)

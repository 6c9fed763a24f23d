"""The table of trends: a row per place and variable."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vicinal.data.codes import Reason, Scale, Spot, SpotTrend, Trend
from vicinal.data.panel import Panel
from vicinal.dependence.by_unit import BLANK, code, words
from vicinal.dependence.corrections import q_values
from vicinal.dependence.rates import tested_values
from vicinal.dependence.sizes import size_bands, size_frame
from vicinal.frames import Floats, Integers
from vicinal.kernels import map_threads
from vicinal.trajectories.drift import LEAST_STEPS, drift_p_values, walk_of
from vicinal.trajectories.series import Series
from vicinal.trajectories.spots import neighbourhood_moves, spot_scores, spot_trends
from vicinal.trajectories.spread import neighbours_median, terms_of
from vicinal.weights.adjacency import Adjacency

WORDS = {"trend": Trend, "hot_spot_trend": SpotTrend, "reason": Reason}


def trend_table(
    panel: Panel, variables: Sequence[Series], adjacency: Adjacency, spots: pd.DataFrame, alpha: float
) -> pd.DataFrame:
    """`spots` is the current period's table of hot spots, of which `rank_spot` is used."""
    ids, names = panel.current.ids, panel.current.values.columns.to_flat_index()
    now = np.full((len(names), len(ids)), code(Spot.NOT_TESTED), np.int8)
    cells = names.get_indexer(spots["variable"]), ids.get_indexer(spots["id"])
    now[cells] = 1 + pd.Index(words(Spot)[1:]).get_indexer(spots["rank_spot"])
    tested = np.array([tested_values(dataset).to_numpy(float).T for dataset in panel.datasets])
    sizes = size_frame(panel.current).to_numpy()

    def columns(position: int) -> dict[str, NDArray]:
        series = variables[position]
        terms, earlier = terms_of(series), tested[series.periods[:-1], position]
        slopes = _slopes(series, terms, adjacency, alpha)
        return slopes | _spots(series, terms, earlier, sizes[:, position], now[position], adjacency, alpha)

    parts = map_threads(columns, range(len(variables)))
    order = np.argsort(names.astype(str))
    table = {name: np.column_stack([parts[it].pop(name) for it in order]).ravel() for name in list(parts[0])}
    worded = {name: pd.array(words(kind), dtype="str").take(table[name]) for name, kind in WORDS.items()}
    keys = {"id": ids.repeat(len(names)), "variable": names.take(np.tile(order, len(ids)))}
    leading = dict.fromkeys(["slope", "neighbours_slope", "q_value", "trend", "hot_spot_trend"])
    return pd.DataFrame(keys | leading | table | worded, copy=False)


def _slopes(series: Series, terms: Floats, adjacency: Adjacency, alpha: float) -> dict[str, NDArray]:
    slopes, relative, walk = series.slopes(series.values), series.relative_slopes, walk_of(series)
    p = drift_p_values(series, walk, terms)
    q, values = q_values(p), np.count_nonzero(~np.isnan(series.values), axis=0)
    around = neighbours_median(slopes, adjacency)
    trends = {
        Trend.NOT_TESTED: np.isnan(p),
        Trend.NONE: q > alpha,
        Trend.PULLING_AWAY: relative > 0,
        Trend.FALLING_BEHIND: relative < 0,
    }
    reasons = {
        Reason.MISSING: values == 0,
        Reason.TOO_FEW_PERIODS: values <= LEAST_STEPS,
        Reason.BREAK: walk.steps < LEAST_STEPS,
        Reason.TOO_FEW_UNITS: np.isnan(p),
        Reason.ISLAND: np.isnan(around),
    }
    return {
        "slope": slopes,
        "neighbours_slope": around,
        "q_value": q,
        "trend": np.select(list(trends.values()), [*map(code, trends)]),
        "relative_slope": 100 * np.expm1(relative.clip(max=700)) if series.scale == Scale.RATIO else relative,
        "p_value": p,
        "periods": values,
        "has_break": series.is_broken,
        "reason": np.select(list(reasons.values()), [*map(code, reasons)], BLANK),
    }


def _spots(
    series: Series,
    terms: Floats,
    earlier: Floats,
    sizes: Floats,
    now: Integers,
    adjacency: Adjacency,
    alpha: float,
) -> dict[str, NDArray]:
    bands = size_bands(np.nan_to_num(sizes))
    scores = spot_scores(earlier, adjacency, bands)
    moves, q = neighbourhood_moves(series, adjacency, terms)
    return {"hot_spot_trend": spot_trends(now, scores, moves, q <= alpha, alpha), "hot_spot_q_value": q}

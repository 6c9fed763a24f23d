"""The places that break a study's `rules`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from vicinal.frames import Flags, Floats
from vicinal.ingest.arithmetic import Estimate, Noise, chained, evaluate, quotient
from vicinal.ingest.pool import Entry, Pool
from vicinal.ingest.recipes import Recipe, Term, term_over
from vicinal.study.formula import is_sum, parse_comparison

STEPS = (1000, 100, 10, 5, 1, 0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6)
# Fewer distinct values may all end in a zero by chance.
FEWEST_ROUNDED = 10
FLOAT_ERROR = 1e-12
COLUMNS = {"id": "str", "period": "str", "rule": "str", "left": float, "right": float}


def broken_rules(pool: Pool, recipes: Sequence[Recipe], rules: Sequence[str]) -> pd.DataFrame:
    """id, period, rule, left, right. A place that lacks a figure breaks no rule about it."""
    found, totals = [pd.DataFrame(columns=list(COLUMNS))], {it for each in recipes for it in each.totals}
    for number, rule in enumerate(dict.fromkeys(rules), 1):
        first, sign, second = parse_comparison(rule)
        terms = [term_over(pool, recipes, rule, side, f"rules[{number}]") for side in (first, second)]
        # What holds between sums in each part of a merged place holds in the whole.
        summed = [it for term in terms for it in term.columns] if is_sum(first) and is_sum(second) else []
        figures = _Figures(len(pool.ids), totals.union(summed))
        left, right = map(figures.of, terms)
        broken = np.flatnonzero(_breaks(left, sign, right))
        period, unit = np.divmod(broken, len(pool.units))
        rows = pd.DataFrame({"id": pool.units[unit], "period": np.take(pool.periods, period), "rule": rule})
        found.append(rows.assign(left=left.values[broken], right=right.values[broken]))
    return pd.concat(found, ignore_index=True).astype(COLUMNS)


def rounding_step(values: Floats) -> float:
    """The coarsest step of which all values are multiples, or 0."""
    distinct = np.unique(values[np.isfinite(values)])
    for step in STEPS:
        multiples = distinct / step
        if (step <= 1 or len(distinct) >= FEWEST_ROUNDED) and np.allclose(
            multiples, multiples.round(), FLOAT_ERROR, 0
        ):
            return step
    return 0


class _Figures:
    """Terms, with the effect on them of half a step in each column."""

    def __init__(self, units: int, totals: set[Entry]) -> None:
        self.units, self.totals = units, totals
        self.known: dict[Entry | Recipe, Estimate] = {}

    def of(self, term: Term) -> Estimate:
        for it in term.named.values():
            if it not in self.known:
                self.known[it] = self._column(it) if isinstance(it, Entry) else self._variable(it)
        return evaluate(term.formula, {name: self.known[it] for name, it in term.named.items()}, self.units)

    def _column(self, entry: Entry) -> Estimate:
        assert entry.values is not None
        delivered = entry.values if entry.delivered is None else entry.delivered
        half = np.full(self.units, rounding_step(delivered[~entry.combined]) / 2)
        combine = entry.about.combine or ("sum" if entry in self.totals else "missing")
        values = np.where(entry.combined & (combine == "missing"), np.nan, entry.values)
        # Like a missing value, a confirmed one breaks no rule.
        values[list(entry.confirmed)] = np.nan
        return Estimate(values, {Noise(np.zeros(self.units, bool)): half})

    def _variable(self, recipe: Recipe) -> Estimate:
        ratio = self.of(recipe.top)
        if recipe.base:
            base = self.of(recipe.base)
            ratio = quotient(ratio, Estimate(np.where(base.values > 0, base.values, np.nan), base.effects))
        return chained(recipe.reviewed(ratio.values * recipe.spec.scale), (ratio, recipe.spec.scale))


def _breaks(left: Estimate, sign: str, right: Estimate) -> Flags:
    """Rounding moves a figure by less than half a step, so it cannot explain a gap of all the halves."""
    with np.errstate(all="ignore"):
        gap = chained(left.values - right.values, (left, 1), (right, -1))
        error = FLOAT_ERROR * (np.abs(left.values) + np.abs(right.values))
        if sign in ("<", ">"):
            return np.asarray(gap.values >= -error if sign == "<" else gap.values <= error)
        slack = sum(np.nan_to_num(np.abs(effect), posinf=0) for effect in gap.effects.values())
        excess = {"==": np.abs(gap.values), "<=": gap.values, ">=": -gap.values}[sign]
        return np.asarray((excess > error) & (excess >= slack - error))

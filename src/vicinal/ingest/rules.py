"""The places that break a study's `rules`, a variable's `range`, or the limit of a share."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from vicinal.data.flags import Texts
from vicinal.frames import Flags, Floats
from vicinal.ingest.arithmetic import Estimate, Noise, chained, evaluate, quotient
from vicinal.ingest.pool import Entry, Pool
from vicinal.ingest.recipes import Recipe, Term, sides_of
from vicinal.study.formula import is_sum
from vicinal.study.sources import Variable

STEPS = (1000, 100, 10, 5, 1, 0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6)
# Fewer distinct values may all end in a zero by chance.
FEWEST_ROUNDED = 10
FLOAT_ERROR = 1e-12
COLUMNS = {"id": "str", "period": "str", "rule": "str", "left": float, "right": float, "variable": "str"}


def broken_rules(
    pool: Pool,
    names: Mapping[Recipe, str],
    rules: Sequence[str],
    shares: Collection[Recipe] = (),
    population: Entry | None = None,
) -> pd.DataFrame:
    """The rows of broken_rules.csv. `names` has each variable's published name.

    A place that lacks a figure breaks no rule about it.
    """

    def rows(rule: str, left: Estimate, sign: str, right: Estimate, variable: str | Texts) -> pd.DataFrame:
        broken = np.flatnonzero(_breaks(left, sign, right))
        period, unit = np.divmod(broken, len(pool.units))
        found = pd.DataFrame({"id": pool.units[unit], "period": np.take(pool.periods, period), "rule": rule})
        concerned = np.broadcast_to(variable, len(pool.ids))[broken]
        return found.assign(left=left.values[broken], right=right.values[broken], variable=concerned)

    found, totals = [pd.DataFrame(columns=list(COLUMNS))], {it for each in names for it in each.totals}
    figures = _Figures(len(pool.ids), totals)
    for recipe, name in names.items():
        if recipe in shares and recipe.base:
            count, base = map(figures.of, recipe.terms)
            count = Estimate(recipe.reviewed(count.values, base.values / recipe.spec.scale), count.effects)
            found.append(rows(f"{recipe.top.text} <= {recipe.base.text}", count, "<=", base, name))
        for rule, sign, limit in limits_of(recipe.name, recipe.spec):
            found.append(
                rows(rule, figures.variable(recipe), sign, Estimate(np.full(len(pool.ids), limit)), name)
            )
    for number, rule in enumerate(dict.fromkeys(rules), 1):
        sign, terms = sides_of(pool, list(names), rule, number)
        adds = all(is_sum(term.formula) for term in terms)
        # What holds between sums in each part of a merged place holds in the whole.
        summed = [it for term in terms for it in term.columns] if adds else []
        figures = _Figures(len(pool.ids), totals.union(summed))
        left, right = map(figures.of, terms)
        found.append(rows(rule, left, sign, right, _most_concerned(terms, figures, names, population)))
    return pd.concat(found).drop_duplicates(["id", "period", "rule"], ignore_index=True).astype(COLUMNS)


def limits_of(name: str, spec: Variable) -> list[tuple[str, str, float]]:
    """A variable's `range` as rules, each with its sign and limit."""
    limits = {">=": spec.range.min, "<=": spec.range.max} if spec.range else {}
    return [(f"{name} {sign} {it:.15g}", sign, it) for sign, it in limits.items() if it is not None]


def _most_concerned(
    terms: Sequence[Term], figures: "_Figures", names: Mapping[Recipe, str], population: Entry | None
) -> Texts:
    """The variable of the figure that is furthest out of its usual proportion to the rule's other figures."""

    def variable(named: Entry | Recipe) -> str:
        if isinstance(named, Recipe):
            return names[named]
        users = sorted((it for it in names if named in it.top.columns), key=lambda it: not it.top.column)
        return "population" if named is population else names[users[0]] if users else ""

    variables = {it: variable(it) for term in terms for it in term.named.values()}
    # Two figures are equally far from each other, and the first is then taken.
    order = sorted(variables, key=lambda it: (not variables[it], it is population))
    logs = pd.DataFrame(np.log1p(np.abs([figures.known[it].values for it in order])).T)
    logs -= logs[logs.notna().all(axis=1)].mean()
    apart = logs.sub(logs.median(axis=1), axis=0).abs().fillna(0).round(9)
    return np.array([variables[it] for it in order], object)[apart.to_numpy().argmax(axis=1)]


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
                self.known[it] = self._column(it) if isinstance(it, Entry) else self.variable(it)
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

    def variable(self, recipe: Recipe) -> Estimate:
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

"""Formulas over columns, with their standard errors to the first order."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from vicinal.frames import Flags, Floats
from vicinal.study.formula import Call, Formula

# Less than this share of its terms is what rounding leaves of a sum that cancels.
CANCELLED = 1e-14


@dataclass(frozen=True, eq=False)
class Noise:
    """One independent source of sampling error."""

    zero: Flags
    """The units whose estimate is zero."""


@dataclass(frozen=True)
class Estimate:
    values: Floats
    effects: Mapping[Noise, Floats] = field(default_factory=dict)
    """How far one standard error of each source moves the values. Signed, so that a repeated one cancels."""

    @property
    def errors(self) -> Floats:
        """In quadrature. Among estimates of zero only the largest counts. NaN where one is unknown."""
        total = largest = np.zeros(len(self.values))
        with np.errstate(all="ignore"):
            for noise, effect in self.effects.items():
                total = np.hypot(total, np.where(noise.zero, 0, effect))
                largest = np.maximum(largest, np.where(noise.zero, np.abs(effect), 0))
            errors = np.hypot(total, largest)
        return np.where(np.isfinite(errors) & ~np.isnan(self.values), errors, np.nan)


def evaluate(formula: Formula, named: Mapping[str, Estimate], units: int) -> Estimate:
    """NaN where a part is missing, and where the formula is undefined, as on division by zero."""
    if isinstance(formula, str):
        return named[formula]
    if not isinstance(formula, Call):
        return Estimate(np.full(units, formula))
    with np.errstate(all="ignore"):
        if formula.operation == "product":
            result = Estimate(np.ones(units))
            for part in formula.parts:
                if isinstance(part, Call) and part.operation == "inverse":
                    result = quotient(result, evaluate(part.parts[0], named, units))
                else:
                    factor = evaluate(part, named, units)
                    product = result.values * factor.values
                    result = chained(product, (result, factor.values), (factor, result.values))
            return result
        parts = [evaluate(part, named, units) for part in formula.parts]
        return _sum(parts) if formula.operation == "sum" else _function(formula.operation, *parts)


def chained(values: Floats, *parts: tuple[Estimate, Floats | float]) -> Estimate:
    """The chain rule. Each part comes with the derivative of `values` in it."""
    effects: dict[Noise, Floats] = {}
    for part, slope in parts:
        for noise, effect in part.effects.items():
            effects[noise] = effects.get(noise, 0) + slope * effect
    return Estimate(values, effects)


def quotient(top: Estimate, base: Estimate) -> Estimate:
    divisor = np.where(base.values == 0, np.nan, base.values)
    ratio = top.values / divisor
    return chained(ratio, (top, 1 / divisor), (base, -ratio / divisor))


def proportion(part: Estimate, whole: Estimate) -> Estimate:
    """A part errs along with its whole: Var = (Vx - p² Vy) / Y². Where that is negative, the ratio's.

    If the whole is written as a sum that holds the part, the ratio already allows for this.
    """
    ratio = quotient(part, whole)
    if not whole.effects or part.effects.keys() & whole.effects.keys():
        return ratio
    left = part.errors**2 - (ratio.values * whole.errors) ** 2
    errors = np.where(left < 0, ratio.errors, np.sqrt(left.clip(0)) / whole.values)
    return Estimate(ratio.values, {Noise(part.values == 0): errors})


def _sum(terms: list[Estimate]) -> Estimate:
    total = np.sum([term.values for term in terms], axis=0)
    size = np.sum([np.abs(term.values) for term in terms], axis=0)
    return chained(np.where(np.abs(total) < CANCELLED * size, 0, total), *((term, 1) for term in terms))


def _function(name: str, part: Estimate, power: Estimate | None = None) -> Estimate:
    x = part.values
    if name == "negative":
        return chained(0 - x, (part, -1))
    if name == "abs":
        return chained(np.abs(x), (part, np.where(x < 0, -1.0, 1.0)))
    if name == "log":
        return chained(np.log(np.where(x > 0, x, np.nan)), (part, 1 / x))
    exponent = 0.5 if power is None else power.values
    undefined = np.isnan(x) | ((x == 0) & (exponent < 0))
    return chained(np.where(undefined, np.nan, x**exponent), (part, exponent * x ** (exponent - 1)))

"""All that is asked of a scipy.stats law: its support, three quantiles and its density."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from vicinal.errors import InputError
from vicinal.frames import Flags, Floats

# The centre is just off the median, where laws and functions tend to have their poles.
QUANTILES = np.array([0.25, 0.49, 0.75])
OFF_LATTICE = 1e-9


class ConditionError(InputError):
    """A law or function breaks a condition of the formula. The message names the condition."""


class InfiniteError(ConditionError):
    """An expectation that the formula needs is infinite."""

    def __init__(self, what: str) -> None:
        super().__init__(f"This needs {what} to be finite, and it is infinite.")


@dataclass(frozen=True)
class Law:
    """A continuous law, or one on a lattice of span 1. `widths` reach from the centre to the quartiles."""

    source: Any
    lattice: bool
    ends: tuple[float, float]
    centre: float
    widths: tuple[float, float]
    scipy_log_density: Callable[[Floats], Floats]
    log_mass: float = 0.0

    @property
    def spread(self) -> float:
        return sum(self.widths)

    def log_density(self, x: Floats) -> Floats:
        """The logarithm of the density or mass. A pole is a single point, and counts for nothing."""
        log = np.full(x.shape, -np.inf)
        inside = self.holds(x)
        log[inside] = self.scipy_log_density(x[inside]) - self.log_mass
        return np.where(np.isfinite(log), log, -np.inf)

    def holds(self, x: Floats) -> Flags:
        """Whether each point belongs to the support, its ends included."""
        lower, upper = self.ends
        if not self.lattice:
            return (x >= lower) & (x <= upper) & np.isfinite(x)
        steps = x - self.centre
        return (x > lower - 0.5) & (x < upper + 0.5) & (np.abs(steps - np.round(steps)) < OFF_LATTICE)

    def floor(self, x: Floats) -> Floats:
        """The last lattice point at or before each point."""
        return self.centre + np.floor(x - self.centre + OFF_LATTICE)

    def to_end(self, x: Floats) -> Floats:
        """The distance to the nearer end of the support."""
        return np.minimum(x - self.ends[0], self.ends[1] - x)


def is_law(candidate: object) -> bool:
    return hasattr(candidate, "support") and hasattr(candidate, "cdf")


def describe_law(source: Any) -> Law:
    """Read a frozen law, such as `stats.gamma(3)`, or a random variable, such as `stats.Normal()`."""
    if not is_law(source):
        raise ConditionError(
            f"Expected a univariate scipy.stats law, such as stats.gamma(3), got {type(source).__name__}."
        )
    if hasattr(source, "freeze"):
        if source.numargs:
            raise ConditionError(f"Give the law its parameters, as in stats.{source.name}({source.shapes}).")
        source = source.freeze()
    ends = np.array(source.support(), dtype=np.float64)
    if ends.shape != (2,):
        raise ConditionError("The law's parameters are arrays. Give one law at a time.")
    if np.isnan(ends).any():
        raise ConditionError("The law's parameters are outside their range.")
    frozen = hasattr(source, "ppf")
    low, centre, high = map(float, source.ppf(QUANTILES) if frozen else source.icdf(QUANTILES))
    lattice = hasattr(source.dist, "pmf") if frozen else bool(source.pmf(centre) > 0)
    if lattice:
        widths = (max(centre - low, 1), max(high - centre, 1))
        return Law(source, True, (ends[0], ends[1]), centre, widths, _log_mass(source, frozen))
    if not low < centre < high:
        raise ConditionError(f"The law's quartiles cannot be told apart in floating point, near {centre:g}.")
    return Law(source, False, (ends[0], ends[1]), centre, (centre - low, high - centre), source.logpdf)


def _log_mass(source: Any, frozen: bool) -> Callable[[Floats], Floats]:
    """scipy gives no mass to 3.1 when loc is 0.1, since 3.1 - 0.1 is not 3. So the shift is undone here."""
    if not frozen:
        return lambda x: source.logpmf(np.round(x))
    shapes, rest = source.args[: source.dist.numargs], source.args[source.dist.numargs :]
    named = dict(source.kwds)
    shift = rest[0] if rest else named.pop("loc", 0)
    return lambda x: source.dist.logpmf(np.round(x - shift), *shapes, **named)

"""What a search is after: that a test accept or reject."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import ndtri

from vicinal.dependence.moments import normal_p
from vicinal.dependence.options import Alternative


@dataclass(frozen=True)
class Goal:
    """A p-value of at most `alpha` if `reject`, and above it otherwise."""

    reject: bool
    alternative: Alternative
    alpha: float
    doubled: bool = False
    """Whether the p-value is twice that of the one tail."""

    @classmethod
    def overturning(cls, p: float, alternative: Alternative, alpha: float) -> Self:
        """The opposite of what a test with this p-value says."""
        return cls(bool(p > alpha), alternative, alpha)

    @property
    def opposite(self) -> Self:
        return replace(self, reject=not self.reject)

    @property
    def two_sided(self) -> bool:
        return self.alternative == "two-sided"

    @property
    def name(self) -> str:
        return "reject" if self.reject else "accept"

    @cached_property
    def critical(self) -> float:
        return float(-ndtri(self.alpha / 2 if self.two_sided or self.doubled else self.alpha))

    def met_by(self, p: float) -> bool:
        """An undefined p-value meets no goal."""
        return bool(p <= self.alpha if self.reject else p > self.alpha)

    def p(self, z: float) -> float:
        return float(normal_p(z, self.alternative))

    def reached(self, z: float) -> bool:
        return self.met_by(self.p(z))

    def progress(self, z: Any) -> Any:
        """How far z-scores are past the threshold: negative while short of it, and -inf if undefined."""
        z = np.abs(z) if self.two_sided else z
        threshold = -self.critical if self.alternative == "less" else self.critical
        return np.fmax(z - threshold if self._rising else threshold - z, -np.inf)

    def best(self, z: Any, axis: int) -> Any:
        """The most `progress` along an axis."""
        extreme = np.fmax if self._rising else np.fmin
        return self.progress(extreme.reduce(np.abs(z) if self.two_sided else z, axis=axis))

    @property
    def _rising(self) -> bool:
        return self.reject != (self.alternative == "less")

    def routes(self) -> list[Self]:
        """Goals that each imply this one. A two-sided test can be made to reject in either tail."""
        if not (self.two_sided and self.reject):
            return [self]
        return [replace(self, alternative=tail, alpha=self.alpha / 2) for tail in ("greater", "less")]

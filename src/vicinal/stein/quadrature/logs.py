"""Signed numbers kept as logarithms, so that products and sums survive far into a tail."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vicinal.frames import Flags, Floats

# Logarithms of zero and overflows are meant here. Integrals check their own inputs for NaN and infinity.
quietly = np.errstate(all="ignore")


@dataclass(frozen=True)
class Logs:
    """The numbers sign x exp(log). Zero times anything is zero, even times NaN or infinity."""

    sign: Floats
    log: Floats

    @staticmethod
    def of(values: ArrayLike, shift: Floats | float = 0.0) -> "Logs":
        """values x exp(shift)."""
        return Logs(np.sign(values), np.log(np.abs(values)) + shift)

    @staticmethod
    def exp(log: Floats) -> "Logs":
        return Logs((log > -np.inf).astype(np.float64), log)

    @staticmethod
    def where(condition: Flags, first: "Logs", second: "Logs") -> "Logs":
        return Logs(np.where(condition, first.sign, second.sign), np.where(condition, first.log, second.log))

    @property
    def value(self) -> Floats:
        return self.sign * np.exp(self.log)

    def __getitem__(self, index: Any) -> "Logs":
        return Logs(self.sign[index], self.log[index])

    def __neg__(self) -> "Logs":
        return Logs(-self.sign, self.log)

    def __mul__(self, factor: "Logs | Floats | float") -> "Logs":
        other = factor if isinstance(factor, Logs) else Logs.of(factor)
        zero = (self.sign == 0) | (other.sign == 0)
        return Logs(np.where(zero, 0, self.sign * other.sign), np.where(zero, -np.inf, self.log + other.log))

    def __truediv__(self, divisor: "Logs | Floats | float") -> "Logs":
        other = divisor if isinstance(divisor, Logs) else Logs.of(divisor)
        return self * Logs(np.where(other.sign == 0, 1, other.sign), -other.log)

    def __add__(self, other: "Logs") -> "Logs":
        shift = _finite(np.maximum(self.log, other.log))
        return Logs.of(self.sign * np.exp(self.log - shift) + other.sign * np.exp(other.log - shift), shift)

    def rows(self, width: int) -> tuple[Floats, Floats]:
        """Plain numbers of at most 1, in rows of `width`, and the logarithm of each row's scale."""
        log = self.log.reshape(-1, width)
        shift = _finite(log.max(axis=1))
        return self.sign.reshape(-1, width) * np.exp(log - shift[:, None]), shift

    def sum(self) -> "Logs":
        values, shift = self.rows(self.log.size)
        return Logs.of(values.sum(), shift[0])

    def running_sum(self, start: "Logs") -> "Logs":
        """`start`, then its sum with the first number, the first two, and so on."""
        sign, log = np.append(start.sign, self.sign), np.append(start.log, self.log)
        positive = Logs.exp(np.logaddexp.accumulate(np.where(sign > 0, log, -np.inf)))
        if (sign >= 0).all():
            return positive
        return positive + -Logs.exp(np.logaddexp.accumulate(np.where(sign < 0, log, -np.inf)))


def _finite(shift: Floats) -> Floats:
    return np.where(np.isfinite(shift), shift, 0)

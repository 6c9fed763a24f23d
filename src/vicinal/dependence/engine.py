"""The permutation engine: every test, global or local, counts its tails and stops early here.

By default a statistic stops at the first checkpoint where both of its tails hold `ENOUGH` shuffles (after
Besag and Clifford 1991). Counts only grow, so (count + 1) / (shuffles + 1) stays a valid p-value.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import betaincinv

from vicinal.frames import Floats, Integers

if TYPE_CHECKING:
    from vicinal.dependence.shuffles import Shuffles

ENOUGH = 20
# The first checkpoint. Sums of products are cheap enough to give every p-value two good digits.
FIRST_CHEAP, FIRST_DEAR = 999, 99

# The chance that unlimited shuffles would put a p-value beyond one of its `p_bounds`.
RISK = 1e-3

Counter = Callable[[int, int, Integers], tuple[Integers, Integers]]


@dataclass(frozen=True)
class Tails:
    """Per statistic, the shuffles used, and how many gave at least and at most the observed value."""

    greater: Integers
    less: Integers
    used: Integers

    @property
    def p_greater(self) -> Floats:
        return (self.greater + 1) / (self.used + 1)

    @property
    def p_less(self) -> Floats:
        return (self.less + 1) / (self.used + 1)

    @property
    def undecided(self) -> Integers:
        """The positions of the statistics that more shuffles could still make more significant."""
        return np.flatnonzero(np.minimum(self.greater, self.less) < ENOUGH)


def p_bounds(count: Integers, used: Integers, risk: float = RISK) -> tuple[Floats, Floats]:
    """Clopper and Pearson's bounds on a tail's p-value, when `count` of `used` shuffles fell in it."""
    low = np.where(count > 0, betaincinv(np.maximum(count, 1), used - count + 1, risk), 0.0)
    return low, np.where(count < used, betaincinv(count + 1, np.maximum(used - count, 1), 1 - risk), 1.0)


def checkpoints(limit: int, first: int) -> list[int]:
    """Those of 99, 299, 999, 2999 ... from `first` on that lie below `limit`, and then `limit`."""
    ladder = (step * 10**power - 1 for power in range(2, len(str(limit))) for step in (1, 3))
    return [*(stop for stop in ladder if first <= stop < limit), limit] if limit else []


def count_tails(
    count: Counter,
    size: int,
    stops: Sequence[int],
    in_doubt: Callable[[Tails], Integers] = lambda tails: tails.undecided,
) -> Tails:
    """Count the tails of `size` statistics, up to the last of `stops`.

    `count(done, upto, positions)` gives both tails' counts among the next `upto - done` shuffles.
    At each stop, `in_doubt` gives the positions that go on. It may take up one that it had left.
    """
    tails = Tails(*np.zeros((3, size), dtype=np.int64))
    done = 0
    undecided: Integers = np.arange(size)
    for upto in stops:
        greater, less = count(done, upto, undecided)
        tails.greater[undecided] += greater
        tails.less[undecided] += less
        tails.used[undecided] += upto - done
        done = upto
        if upto == stops[-1]:
            break
        undecided = in_doubt(tails)
        if not len(undecided):
            break
    return tails


def permutation_test(
    statistics: Callable[[Integers, Integers], Floats],
    observed: Floats,
    tie: float,
    shuffles: "Shuffles",
    stops: Sequence[int],
) -> Tails:
    """The tails of s statistics of a whole map.

    `statistics(numbers, positions)` has a row per shuffle number and a column per position among the s.
    A value within `tie` of the observed one, or undefined, counts in both tails.
    """

    def count(done: int, upto: int, positions: Integers) -> tuple[Integers, Integers]:
        excess = statistics(shuffles.numbers(done, upto), positions) - observed[positions]
        return len(excess) - (excess < -tie).sum(axis=0), len(excess) - (excess > tie).sum(axis=0)

    return count_tails(count, len(observed), stops)

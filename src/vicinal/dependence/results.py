"""One test of one variable: a row of the autocorrelation table."""

from math import nan
from typing import NamedTuple

from vicinal.dependence.engine import Tails
from vicinal.dependence.moments import tail_p
from vicinal.dependence.options import Alternative


class Result(NamedTuple):
    """The fields are the table's columns, after `variable`, `test` and `n`."""

    statistic: float = nan
    expected: float = nan
    p_normal: float = nan
    p_randomisation: float = nan
    p_permutation: float = nan
    q_value: float = nan
    reason: str = ""
    p_greater: float = nan
    p_less: float = nan
    permutations: int = 0
    z_score: float = nan
    intercept: float = nan
    trimmed_share: float = nan
    minimum: float = nan
    maximum: float = nan

    def with_tails(self, tails: Tails, position: int, alternative: Alternative) -> "Result":
        """This result with the permutation p-values of one of the statistics in `tails`."""
        used = int(tails.used[position])
        if not used:
            return self
        greater, less = tails.p_greater.item(position), tails.p_less.item(position)
        p = float(tail_p(greater, less, alternative))
        return self._replace(p_permutation=p, p_greater=greater, p_less=less, permutations=used)

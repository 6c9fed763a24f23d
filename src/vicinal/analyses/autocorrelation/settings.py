"""The study's `autocorrelation`."""

from typing import Literal, get_args

from pydantic import Field

from vicinal.data.codes import Alternative, Test
from vicinal.study.section import Section


class Autocorrelation(Section):
    """Tests of whether neighbours resemble each other."""

    tests: list[Test] = [test for test in get_args(Test) if not test.startswith("dray")]
    """The tests to run. `moran` and `rank_moran` always run, since verdicts rest on them."""
    alternative: Alternative = "greater"
    """The alternative of the p-values in tables and of the resistance searches; `greater` is clustering."""
    alpha: float = Field(0.05, gt=0, lt=0.5)
    """The false-discovery rate of verdicts and clusters."""
    permutations: int | None = Field(None, ge=19, le=10_000_000)
    """Shuffles for `moran`, `rank_moran`, `geary` and local Moran. Absent: 9,999, and more where a lone
    discovery needs them."""
    other_permutations: int = Field(999, ge=19, le=10_000_000)
    """Shuffles for the other tests."""
    correction: Literal["fdr", "holm"] = "fdr"
    """The correction over variables: Benjamini-Hochberg or Holm."""
    trim: bool = True
    """Robust slopes are fitted to values within three robust deviations of the median."""

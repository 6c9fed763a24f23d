"""The choices that the tests take, checked once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal, get_args

from vicinal.dependence.corrections import Correction
from vicinal.errors import InputError, suggestion
from vicinal.weights.adjacency import STYLES

Alternative = Literal["greater", "less", "two-sided"]

CLASSIC_TESTS = ("moran", "rank_moran", "geary", "getis_ord")
DRAY_TESTS = ("dray_positive", "dray_negative")
SLOPE_TESTS = ("s", "lts", "mm", "rewlse")
TESTS = CLASSIC_TESTS + DRAY_TESTS + SLOPE_TESTS
DEFAULT_TESTS = CLASSIC_TESTS + SLOPE_TESTS

PERMUTATIONS, OTHER_PERMUTATIONS = 9999, 999
# A verdict of "dispersed" needs a q-value this many times below alpha.
DISPERSED_FACTOR = 5


@dataclass(frozen=True)
class Options:
    """`permutations` of None means 9,999, and more wherever a lone discovery needs more."""

    tests: Sequence[str] = DEFAULT_TESTS
    permutations: int | None = None
    other_permutations: int = OTHER_PERMUTATIONS
    seed: int = 1
    style: str = "row"
    g_style: str = "binary"
    alternative: Alternative = "greater"
    trim: bool = True
    alpha: float = 0.05
    correction: Correction = "fdr"
    study_variables: int = 1
    """The number of variables that q-values are corrected over."""

    def __post_init__(self) -> None:
        if not self.tests:
            raise InputError(f"`tests` is empty. {suggestion('', TESTS)}")
        for test in self.tests:
            _check_choice("test", test, TESTS)
        for style in (self.style, self.g_style):
            _check_choice("style of weights", style, STYLES)
        _check_choice("alternative", self.alternative, get_args(Alternative))
        _check_choice("correction", self.correction, get_args(Correction))
        if self.permutations is not None:
            _check_count("permutations", self.permutations)
        _check_count("other_permutations", self.other_permutations)
        _check_count("seed", self.seed)
        if not (isinstance(self.alpha, Real) and 0 < self.alpha < 1):
            raise InputError(f"`alpha` must lie between 0 and 1, got {self.alpha!r}.")

    def limit(self, test: str) -> int:
        """The most shuffles that a global test may use."""
        if test not in ("moran", "rank_moran", "geary"):
            return int(self.other_permutations)
        if self.permutations is not None:
            return int(self.permutations)
        return max(PERMUTATIONS, math.ceil(DISPERSED_FACTOR * self.study_variables / self.alpha))


def _check_choice(what: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"There is no {what} {value!r}. {suggestion(str(value), choices)}")


def _check_count(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 0:
        raise InputError(f"`{name}` must be a whole number that is not negative, got {value!r}.")

"""The choices that the tests take, checked once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal, get_args

from vicinal.data.thresholds import DISPERSED_FACTOR
from vicinal.dependence.corrections import Correction
from vicinal.dependence.engine import FIRST_CHEAP, FIRST_DEAR, checkpoints
from vicinal.errors import InputError, suggestion
from vicinal.weights.adjacency import STYLES

Alternative = Literal["greater", "less", "two-sided"]

CLASSIC_TESTS = ("moran", "rank_moran", "geary", "getis_ord")
DRAY_TESTS = ("dray_positive", "dray_negative")
SLOPE_TESTS = ("s", "lts", "mm", "rewlse")
TESTS = CLASSIC_TESTS + DRAY_TESTS + SLOPE_TESTS
DEFAULT_TESTS = CLASSIC_TESTS + SLOPE_TESTS

PERMUTATIONS, OTHER_PERMUTATIONS = 9999, 999
# By default, a close call gets up to this many shuffles.
CLOSE_CALL_PERMUTATIONS = 99_999
CHEAP_TESTS = ("moran", "rank_moran", "geary")


@dataclass(frozen=True)
class Options:
    """`permutations` of None means 9,999, and more wherever a lone discovery or a close call needs more."""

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
    early: bool = True
    """Whether a global test may stop before its usual number of shuffles."""
    ranges: bool = True
    """Whether to find the attainable range of I."""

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

    def stops(self, test: str) -> list[int]:
        """The numbers of shuffles at which a global test may stop, before any close call is known."""
        usual = self.permutations if test in CHEAP_TESTS else self.other_permutations
        if usual is None:
            usual = max(PERMUTATIONS, math.ceil(DISPERSED_FACTOR * self.study_variables / self.alpha))
        first = FIRST_CHEAP if test in CLASSIC_TESTS else FIRST_DEAR
        return checkpoints(int(usual), first if self.early else usual)

    def limit(self, test: str) -> int:
        """The most shuffles that a global test may use."""
        extends = test in CHEAP_TESTS and self.permutations is None
        return max([CLOSE_CALL_PERMUTATIONS * extends, *self.stops(test)])


def _check_choice(what: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"There is no {what} {value!r}. {suggestion(str(value), choices)}")


def _check_count(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 0:
        raise InputError(f"`{name}` must be a whole number that is not negative, got {value!r}.")

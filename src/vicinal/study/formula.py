"""Arithmetic in a study file. It is parsed here into a tree, and never reaches Python's own parser."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

from vicinal.errors import InputError, suggestion

LONGEST, DEEPEST, LARGEST_POWER = 4000, 20, 10
FUNCTIONS = ("abs", "log", "sqrt")
COMPARISONS = ("==", "<=", ">=", "<", ">")
TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?![\w.]))|(?P<word>\w[\w.]*)"
    r"|(?P<quoted>`[^`]+`|'[^']+'|\"[^\"]+\")|(?P<sign>\*\*|[=!<>]=|\S)"
)
QUOTING = "Put a name with spaces or signs in quotes, as in: men / 'all ages'."
HINTS = {
    ",": "Write numbers with a decimal point, as in 0.5.",
    "%": "For per cent, set `scale: 100`. " + QUOTING,
    "=": "Write equality as ==.",
    ")": "Check the brackets.",
    **dict.fromkeys("`'\"", "Close the quotes around the name."),
    **dict.fromkeys("×÷−–:", "The operators are + - * / and ^."),
}


@dataclass(frozen=True)
class Call:
    """`sum` or `product` of any number of parts, `power` of two, or `negative`, `inverse` or a function."""

    operation: str
    parts: tuple["Formula", ...]


Formula = float | str | Call
"""A number, a name or an operation."""


class Token(NamedTuple):
    kind: str
    text: str
    start: int


class FormulaError(InputError):
    """The message says where in the formula, but not where in the study."""


def parse(text: str) -> Formula:
    """The tree of a formula.

    >>> parse("men + 'all women'")
    Call(operation='sum', parts=('men', 'all women'))
    """
    parser = Parser(text)
    formula = parser.expression()
    parser.finish()
    return formula


def parse_comparison(text: str) -> tuple[Formula, str, Formula]:
    """
    >>> parse_comparison("poor <= 100")
    ('poor', '<=', 100.0)
    """
    parser = Parser(text)
    left = parser.expression()
    sign = parser.take(*COMPARISONS) or parser.expected(f"a comparison ({' '.join(COMPARISONS)})")
    right = parser.expression()
    parser.finish()
    return left, sign, right


def names_in(formula: Formula) -> Iterator[str]:
    if isinstance(formula, str):
        yield formula
    elif isinstance(formula, Call):
        for part in formula.parts:
            yield from names_in(part)


def is_sum(formula: Formula) -> bool:
    """Whether it only adds and subtracts names. One name does."""
    if isinstance(formula, Call):
        return formula.operation in ("sum", "negative") and all(map(is_sum, formula.parts))
    return isinstance(formula, str)


def unquoted(text: str) -> str:
    """The text without its quoted names."""
    return TOKEN.sub(lambda token: "''" if token["quoted"] else token.group(), text)


class Parser:
    """Reads expressions from left to right."""

    def __init__(self, text: str) -> None:
        if len(text) > LONGEST:
            raise FormulaError(f"a formula has at most {LONGEST:,} characters. Split it over variables")
        self.text, self.at, self.depth = text, 0, 0
        self.tokens = [Token(str(it.lastgroup), it.group(), it.start()) for it in TOKEN.finditer(text)]
        self.tokens.append(Token("end", "", len(text)))

    def take(self, *signs: str) -> str:
        """The next token if it is one of these signs, else ""."""
        if (text := self.tokens[self.at].text) not in signs:
            return ""
        self.at += 1
        return text

    def finish(self) -> None:
        if self.tokens[self.at].kind != "end":
            self.expected("an operator")

    def expression(self) -> Formula:
        terms = [self._product()]
        while sign := self.take("+", "-"):
            terms.append(self._product() if sign == "+" else Call("negative", (self._product(),)))
        return Call("sum", tuple(terms)) if terms[1:] else terms[0]

    def _product(self) -> Formula:
        factors = [self._factor()]
        while sign := self.take("*", "/"):
            factors.append(self._factor() if sign == "*" else Call("inverse", (self._factor(),)))
        return Call("product", tuple(factors)) if factors[1:] else factors[0]

    def _factor(self) -> Formula:
        negative = self.take("+", "-") == "-"
        formula = self._atom()
        if self.take("^", "**"):
            sign, token = -1 if self.take("-") else 1, self.tokens[self.at]
            if token.kind != "number" or float(token.text) > LARGEST_POWER:
                self._fail(f"a power must be a number from -{LARGEST_POWER} to {LARGEST_POWER}", token)
            self.at += 1
            formula = Call("power", (formula, sign * float(token.text)))
        return Call("negative", (formula,)) if negative else formula

    def _atom(self) -> Formula:
        token = self.tokens[self.at]
        if self.take("("):
            return self._bracketed()
        if token.kind in ("sign", "end"):
            self.expected("a name or a number")
        self.at += 1
        if token.kind == "quoted":
            return token.text[1:-1]
        if token.kind == "number":
            if not math.isfinite(float(token.text)):
                self._fail("the number is too large", token)
            return float(token.text)
        if not self.take("("):
            return token.text
        if token.text not in FUNCTIONS:
            self._fail(f"there is no function {token.text!r}", token, suggestion(token.text, FUNCTIONS))
        return Call(token.text, (self._bracketed(),))

    def _bracketed(self) -> Formula:
        opening = self.tokens[self.at - 1]
        self.depth += 1
        if self.depth > DEEPEST:
            self._fail(f"brackets are more than {DEEPEST} deep", opening, "Split it over variables.")
        formula = self.expression()
        if self.tokens[self.at].kind == "end":
            self._fail("the bracket is never closed", opening)
        if not self.take(")"):
            self.expected("an operator or ')'")
        self.depth -= 1
        return formula

    def expected(self, what: str) -> NoReturn:
        token = self.tokens[self.at]
        if token.kind == "end":
            self._fail(f"{what} is missing", token)
        self._fail(f"expected {what}, not {token.text!r}", token, HINTS.get(token.text, QUOTING))

    def _fail(self, problem: str, token: Token, remedy: str = "") -> NoReturn:
        before = self.text[: token.start][-30:].strip()
        place = f"at character {token.start + 1}" + (f", after {before!r}" if before else "")
        raise FormulaError(f"{place}: {problem}. {remedy}".rstrip(". "))

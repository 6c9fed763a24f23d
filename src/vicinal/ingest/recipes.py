"""The columns and earlier variables that each variable is made of."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from vicinal.errors import InputError, some
from vicinal.frames import Floats
from vicinal.ingest.pool import Entry, Pool
from vicinal.study.formula import (
    Call,
    Formula,
    FormulaError,
    is_sum,
    names_in,
    parse,
    parse_comparison,
    unquoted,
)
from vicinal.study.sources import Variable


@dataclass(frozen=True, eq=False)
class Term:
    """What one key of a variable gives: a column, or a formula."""

    text: str
    formula: Formula
    named: Mapping[str, "Entry | Recipe"]

    @classmethod
    def of(cls, entry: Entry) -> "Term":
        return cls(entry.name, entry.name, {entry.name: entry})

    @property
    def columns(self) -> list[Entry]:
        """Those that it names itself."""
        return [it for it in self.named.values() if isinstance(it, Entry)]

    @property
    def column(self) -> Entry | None:
        """The column, if it is no more than one."""
        return self.columns[0] if isinstance(self.formula, str) and self.columns else None

    @property
    def full_name(self) -> str:
        return self.column.full_name if self.column else self.text


@dataclass(frozen=True, eq=False)
class Recipe:
    name: str
    spec: Variable
    top: Term
    base: Term | None = None
    sources: list[Entry] = field(init=False)
    """Every column that its values depend on, also through earlier variables."""
    corrections: dict[int, float] = field(default_factory=dict)
    """By position, a review's values that no column can take. NaN removes one."""

    def __post_init__(self) -> None:
        named = [it for term in self.terms for it in term.named.values()]
        sources = (entry for it in named for entry in ([it] if isinstance(it, Entry) else it.sources))
        object.__setattr__(self, "sources", list(dict.fromkeys(sources)))

    def reviewed(self, values: Floats, factors: Floats | float = 1) -> Floats:
        """`values`, with each correction times its factor."""
        if not self.corrections:
            return values
        at, values = list(self.corrections), values.copy()
        values[at] = np.array([*self.corrections.values()]) * np.broadcast_to(factors, len(values))[at]
        return values

    @property
    def terms(self) -> list[Term]:
        return [self.top, self.base] if self.base else [self.top]

    @property
    def totals(self) -> list[Entry]:
        """The columns whose use shows that they add up. A ratio of two medians shows no such thing."""
        if self.spec.count:
            return [entry for term in self.terms for entry in term.columns]
        if self.base and all(is_sum(term.formula) for term in self.terms):
            used = [entry for term in self.terms for entry in term.columns]
        else:
            named = (term.named[name] for term in self.terms for name in _in_ratios(term.formula))
            used = [it for it in named if isinstance(it, Entry)]
        return [entry for entry in used if not entry.about.rate]

    @property
    def denominator(self) -> Term | None:
        """If it is a ratio of sums that add up over places, the lower one."""
        if not {it for term in self.terms for it in term.named.values()} <= set(self.totals):
            return None
        if self.base or not isinstance(self.top.formula, Call):
            return self.base
        match [part for part in self.top.formula.parts if any(names_in(part))]:
            case [top, Call("inverse", (base,))] if is_sum(top) and is_sum(base):
                return Term(self.top.text, base, {name: self.top.named[name] for name in names_in(base)})
        return None

    def adds_up(self, totals: Collection[Entry | None]) -> bool:
        """Whether it is a head count, or a sum of columns that are known to be `totals`."""
        known = all(it in totals for it in self.top.named.values()) and is_sum(self.top.formula)
        return not self.base and bool(self.spec.count or known)


def _in_ratios(formula: Formula) -> Iterator[str]:
    """The names in each ratio of two sums, whatever constants it is multiplied by."""
    if not isinstance(formula, Call):
        return
    parts = [part for part in formula.parts if any(names_in(part))]
    match parts:
        case [top, Call("inverse", (base,))] if is_sum(top) and is_sum(base):
            yield from names_in(formula)
        case _:
            for part in parts:
                yield from _in_ratios(part)


def recipes_of(pool: Pool, variables: Mapping[str, Variable] | Sequence[str] | None) -> list[Recipe]:
    if variables is None:
        pool.pass_over_margins()
        recipes = [Recipe(name, Variable(value=name), Term.of(it)) for name, it in pool.measures().items()]
    elif isinstance(variables, Mapping):
        book = _Book(pool, variables, {})
        recipes = [book.add(name) for name in variables]
    else:
        recipes = [
            Recipe(name, Variable(value=name), Term.of(pool.find(name, "variables")))
            for name in dict.fromkeys(filter(None, variables))
        ]
    if not recipes:
        skipped = some(f"{entry.name}: {entry.about.role}" for entry in pool.entries if entry.about.role)
        detail = f" Passed over: {skipped}." if variables is None and skipped else ""
        raise InputError(
            f"{pool.origin}: there is no variable to analyse.{detail} Add a table with numbers, or list "
            "`variables`."
        )
    return recipes


def sides_of(pool: Pool, recipes: Sequence[Recipe], rule: str, number: int) -> tuple[str, list[Term]]:
    """The sign and the two sides of the study's rule of this number. It may use every column and variable."""
    left, sign, right = parse_comparison(rule)
    # A rate often has the name of its count, and it is the counts that add up.
    of_columns = all(is_sum(side) and all(map(pool.has, names_in(side))) for side in (left, right))
    book = _Book(pool, {}, {} if of_columns else {it.name: it for it in recipes})
    return sign, [book.resolved(rule, side, f"rules[{number}]") for side in (left, right)]


@dataclass(frozen=True)
class _Book:
    pool: Pool
    variables: Mapping[str, Variable]
    earlier: dict[str, Recipe]

    def add(self, name: str) -> Recipe:
        spec = self.variables[name]
        keys = [key for key in ("value", "count", "formula", "per") if getattr(spec, key)]
        top, *base = (self._term(name, key) for key in keys)
        self.earlier[name] = Recipe(name, spec, top, base[0] if base else None)
        return self.earlier[name]

    def _term(self, variable: str, key: str) -> Term:
        text, place = getattr(self.variables[variable], key), f"variables.{variable}.{key}"
        formula = parse(text) if key == "formula" else self._sum(text, key, place)
        if formula is None:
            return Term.of(self.pool.find(text, place))
        return self.resolved(text, formula, place)

    def resolved(self, text: str, formula: Formula, place: str) -> Term:
        bare = unquoted(text)
        for name in (entry.name for entry in self.pool.entries if entry.name in bare):
            odd = re.search(r"\w", name) and not re.fullmatch(r"(?!\d+(\.\d+)?$)\w[\w.]*", name)
            if odd and re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.])", bare):
                raise InputError(
                    f"{self.pool.origin}: {name!r} (`{place}`) is both a column and arithmetic. Put the "
                    "column in quotes, or write the arithmetic in another way, such as 100.0 or a - b."
                )
        return Term(text, formula, {name: self._named(name, place) for name in names_in(formula)})

    def _sum(self, text: str, key: str, place: str) -> Formula | None:
        """A column's name goes first. Only sums are read, lest a misspelt `pop-2020` pass for arithmetic."""
        if self.pool.has(text):
            return None
        try:
            formula = parse(text)
        except FormulaError:
            return None
        if key != "value" and is_sum(formula) and (isinstance(formula, Call) or formula in self.earlier):
            return formula
        names = list(names_in(formula))
        if names and all(name in self.earlier or self.pool.has(name) for name in names):
            raise InputError(
                f"{self.pool.origin}: there is no column {text!r} (`{place}`). `value` takes a column, and "
                "`count` and `per` also a sum or difference of names. Write anything else as a `formula`."
            )
        return None

    def _named(self, name: str, place: str) -> Entry | Recipe:
        origin = self.pool.origin
        if recipe := self.earlier.get(name):
            namesakes = [entry for entry in self.pool.entries if entry.name == name]
            is_column = not recipe.base and recipe.spec.scale == 1 and recipe.top.column in namesakes
            if namesakes and not is_column:
                raise InputError(
                    f"{origin}: {name!r} (`{place}`) is both a column and an earlier variable. Rename the "
                    f"variable, or write the column as {namesakes[0].full_name!r}, with the quotes."
                )
            return recipe.top.columns[0] if is_column else recipe
        if name in self.variables and not self.pool.has(name):
            raise InputError(
                f"{origin}: `{place}` uses {name!r}, which is not formed yet. A formula can only use the "
                "variables above it."
            )
        return self.pool.find(name, place, also=self.earlier)

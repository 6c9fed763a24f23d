"""Which column holds the margins of which."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple


class Margin(NamedTuple):
    key: str
    """The variable's key that declares it."""
    estimate: str
    columns: list[str]
    """One, or the lower and the upper bound."""


def margins_of(variable: Mapping[str, Any]) -> Iterator[Margin]:
    """`variable` is a `Variable` as a mapping, which is how the workflow has it."""
    for key in ("margin", "standard_error", "bounds", "per_margin"):
        given = variable[key]
        if isinstance(given, dict):
            yield from (Margin(key, estimate, [column]) for estimate, column in given.items())
        elif given:
            top = variable["value"] or variable["count"] or variable["formula"]
            estimate = variable["per"] if key == "per_margin" else top
            yield Margin(key, estimate, given if key == "bounds" else [given])


def margin_pairs(variables: object) -> list[list[str]]:
    """What a table's join must know of a study's `variables`: each estimate, then its margin or bounds."""
    declared = variables.values() if isinstance(variables, dict) else ()
    pairs = {(it.estimate, *it.columns) for variable in declared for it in margins_of(dict(variable))}
    return sorted(map(list, pairs))

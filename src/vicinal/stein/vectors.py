"""Vector-valued functions, whose covariance matrices are worked out one pair of components at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from vicinal.frames import Floats
from vicinal.stein.functions import Function, as_function, is_symbolic, require_one_variable
from vicinal.stein.law import ConditionError, Law

# From two components and the size against which errors count, to figures that start with E[Df Dg Gamma_1].
Entry = Callable[[Function, Function, float], Sequence[float]]


@dataclass(frozen=True)
class Vector:
    """A function's components. The shape is (d,), or () for a function with one value."""

    components: list[Function]
    shape: tuple[int, ...]


def as_vector(given: Any, law: Law, name: str) -> Vector:
    """From a SymPy matrix of one row or column, an array of functions, or a function with one value."""
    if is_symbolic(given) and hasattr(given, "shape"):
        fits = sum(length != 1 for length in given.shape) <= 1
    elif isinstance(given, np.ndarray) and given.dtype == object:
        fits = given.ndim == 1
    else:
        return Vector([as_function(given, law, name)], ())
    if not fits or 0 in given.shape:
        raise ConditionError(
            f"{name} must be a vector with at least one component, but has shape {given.shape}. "
            "Give it as sympy.Matrix([x, x**2]) or np.array([np.sin, np.cos])."
        )
    items = np.array(given, dtype=object).ravel()
    components = [as_function(item, law, f"{name}[{i}]") for i, item in enumerate(items)]
    expressions = [item for item in items if is_symbolic(item) and not isinstance(item, type)]
    require_one_variable({symbol for item in expressions for symbol in item.free_symbols}, name)
    return Vector(components, (len(components),))


def pairwise(entry: Entry, first: Vector, second: Vector) -> Floats:
    """The figures of each pair of components, with shape (figures, *first.shape, *second.shape)."""
    if second is first:
        table = _symmetric(entry, first.components)
    else:
        table = np.array([[entry(f, g, 0.0) for g in second.components] for f in first.components])
    return np.moveaxis(table, -1, 0).reshape(-1, *first.shape, *second.shape)


def _symmetric(entry: Entry, components: list[Function]) -> Floats:
    diagonal = np.array([entry(g, g, 0.0) for g in components])
    table = np.repeat(diagonal[:, None], len(components), axis=1)
    # Where two components never vary together their entry is 0, so its errors count against the diagonal.
    sizes = np.sqrt(np.abs(diagonal[:, 0]))
    for i, j in combinations(range(len(components)), 2):
        table[i, j] = table[j, i] = entry(components[i], components[j], sizes[i] * sizes[j])
    return table

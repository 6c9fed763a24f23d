"""Users' functions, however they are given, with their derivatives or differences."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vicinal.frames import Floats
from vicinal.stein.derivatives import derivative
from vicinal.stein.law import ConditionError, Law
from vicinal.stein.quadrature.logs import quietly

Vectorised = Callable[[Floats], Any]


class Function:
    """A function on a law's support, and 0 off it. Call it with a number or an array of any shape."""

    def __init__(self, law: Law, name: str, derivatives: Callable[[int], Vectorised]) -> None:
        self.law, self.name, self.derivatives = law, name, cache(derivatives)

    @quietly
    def __call__(self, x: ArrayLike, order: int = 0) -> Floats:
        """The function, or its derivative of the given order."""
        points = np.asarray(x, dtype=np.float64)
        values = np.where(np.isnan(points), np.nan, 0.0)
        inside = self.law.holds(points)
        values[inside] = self.derivatives(order)(points[inside])
        return values[()]

    def difference(self, x: Floats, step: int) -> Floats:
        """D^step: the derivative, or (f(x + step) - f(x)) / step with f = 0 off the support."""
        return (self(x + step) - self(x)) / step if step else self(x, 1)


def as_function(given: Any, law: Law, name: str) -> Function:
    """From a SymPy expression, a list [f, f', f'', ...], a callable or a number."""
    if isinstance(given, Function):
        same = given.law.source is law.source
        return Function(law, name, given.derivatives if same else lambda order: partial(given, order=order))
    if is_symbolic(given):
        return Function(law, name, _symbolic(given, name))
    if isinstance(given, Real):
        return Function(law, name, lambda order: lambda x: 0.0 if order else given)
    if isinstance(given, Sequence) and not isinstance(given, str) and len(given):
        return Function(law, name, partial(_listed, [as_function(item, law, name) for item in given], name))
    if callable(given):
        return Function(law, name, partial(_numerical, partial(_elementwise, given, name), law, name))
    raise ConditionError(
        f"{name} must be a SymPy expression, a list of derivatives or a function, not {given!r}."
    )


def identity(law: Law) -> Function:
    return Function(law, "X", lambda order: lambda x: float(order == 1) if order else x)


def is_symbolic(given: object) -> bool:
    return hasattr(given, "free_symbols")


def require_one_variable(symbols: set[Any], name: str) -> None:
    if len(symbols) > 1:
        listed = ", ".join(sorted(map(str, symbols)))
        raise ConditionError(f"{name} must have one variable, but has {listed}. Substitute the others.")


def _several_values(name: str) -> ConditionError:
    return ConditionError(
        f"{name} must have one value at each point. For a covariance matrix, give variance_bounds, expand or "
        "variance_bracket the components, as in sympy.Matrix([x, x**2]) or np.array([np.sin, np.cos])."
    )


def _too_few_derivatives(name: str, order: int) -> ConditionError:
    return ConditionError(
        f"This needs derivative {order} of {name}. Give {name} as a SymPy expression, or as a list of the "
        "function and all its derivatives up to that one."
    )


def _listed(functions: list[Function], name: str, order: int) -> Vectorised:
    if order >= len(functions):
        raise _too_few_derivatives(name, order)
    return functions[order]


def _elementwise(function: Callable[[Any], Any], name: str, x: Floats) -> Any:
    """Functions of one number, such as `math.sin` or one with an `if`, are called point by point."""
    try:
        values = function(x)
        several = np.size(values) not in (1, x.size)
    except ConditionError:
        raise
    except (TypeError, ValueError):
        return np.vectorize(partial(_at_point, function, name), otypes=[np.float64])(x)
    if several:
        raise _several_values(name)
    return values


def _at_point(function: Callable[[float], float], name: str, x: float) -> float:
    """`math` raises where numpy gives NaN or infinity, which the conditions then name."""
    try:
        value = function(x)
    except (ValueError, ZeroDivisionError):
        return np.nan
    except OverflowError:
        return np.inf
    if np.size(value) != 1:
        raise _several_values(name)
    return value


def _numerical(function: Vectorised, law: Law, name: str, order: int) -> Vectorised:
    if order > 1:
        raise _too_few_derivatives(name, order)
    return partial(derivative, function, law) if order else function


def _symbolic(given: Any, name: str) -> Callable[[int], Vectorised]:
    import sympy

    # Only a real variable lets SymPy differentiate |x|.
    variable = sympy.Symbol("x", real=True)
    if isinstance(given, sympy.Lambda | sympy.FunctionClass):
        given = given(variable)
    if hasattr(given, "shape") or isinstance(given, sympy.Tuple):
        raise _several_values(name)
    require_one_variable(given.free_symbols, name)
    expression = given.xreplace(dict.fromkeys(given.free_symbols, variable))
    if not isinstance(expression, sympy.Expr):
        expression = sympy.Piecewise((1, expression), (0, True))

    def derivatives(order: int) -> Vectorised:
        # Jumps are found on the grid, which also finds those that SymPy hides in a Piecewise.
        smooth = sympy.diff(expression, variable, order).replace(sympy.DiracDelta, lambda *_: sympy.S.Zero)
        if smooth.has(sympy.Derivative):
            raise ConditionError(
                f"This needs {name} to be differentiable, and SymPy cannot differentiate it."
            )
        if order:
            # SymPy differentiates tanh to 1 - tanh^2, which rounds to 0 from 19 on.
            inner = sympy.Wild("inner")
            smooth = smooth.replace(sympy.tanh(inner) ** 2, 1 - sympy.cosh(inner) ** -2)
        return sympy.lambdify(variable, smooth, ["scipy", "numpy"])

    return derivatives

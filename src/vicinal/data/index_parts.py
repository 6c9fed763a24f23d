"""Which variables make an index, in which direction and with what weight."""

import math
from collections.abc import Hashable, Mapping, Sequence
from numbers import Real
from typing import Any

from vicinal.errors import InputError, some


def signed_weights(
    up: Sequence[Hashable], down: Sequence[Hashable], weights: Mapping[Any, float]
) -> dict[Hashable, float]:
    """By part, its share of the weight, negative for those `down`. A part without a weight has 1.

    >>> signed_weights(["poverty"], ["income"], {"poverty": 3})
    {'poverty': 0.75, 'income': -0.25}
    """
    parts = [*up, *down]
    if len(parts) < 2:
        raise InputError("An index needs two variables or more. Name them under `up` and `down`.")
    if twice := [name for name in dict.fromkeys(parts) if parts.count(name) > 1]:
        raise InputError(f"The index names {some(twice)} twice. Put each variable once under `up` or `down`.")
    if strays := [name for name in weights if name not in parts]:
        raise InputError(
            f"`weights` names {some(strays)}, not in `up` or `down`. The parts are {some(parts)}."
        )
    if bad := [name for name, it in weights.items() if not (isinstance(it, Real) and 0 < it < math.inf)]:
        raise InputError(
            f"The weight of {some(bad)} must be above 0. To reverse a part, put it under `down`."
        )
    sizes = {name: weights.get(name, 1.0) for name in parts}
    return {name: (1 if name in up else -1) * size / sum(sizes.values()) for name, size in sizes.items()}

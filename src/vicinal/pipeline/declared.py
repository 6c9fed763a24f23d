"""The parts of a study that each step depends on, so that an edit reruns no more than it must."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

VARIABLES_PER_JOB = 8
# How many variables a study has is not known before it is read, unless it lists them.
BATCHES_OF_UNLISTED = 4
FEWEST_REPLICATE_BATCHES = 8
LATER_KEYS = ("label", "unit", "transform")


def formulas(study: Mapping[str, Any]) -> Any:
    """`variables`, without the keys that change no value."""
    variables = study["variables"]
    if not isinstance(variables, dict):
        return variables
    # A unit tells which columns are rates, and so what is withheld.
    later = set(LATER_KEYS) - ({"unit"} if study["confidential"] else set())
    return {
        name: {key: value for key, value in keys.items() if key not in later}
        for name, keys in variables.items()
    }


def declared(study: Mapping[str, Any], key: str) -> dict[str, str]:
    """By variable, what the study gives for one of the later keys."""
    variables = study["variables"] if isinstance(study["variables"], dict) else {}
    return {name: keys[key] for name, keys in variables.items() if keys[key] is not None}


def variable_batches(study: Mapping[str, Any], jobs: int) -> int:
    """Into how many of the `jobs` on offer the variables are split."""
    variables = study["variables"]
    return min(jobs, math.ceil(len(variables) / VARIABLES_PER_JOB) if variables else BATCHES_OF_UNLISTED)


def replicate_batches(replicates: int, jobs: int) -> list[tuple[int, int]]:
    """Where each batch of replicates starts and stops."""
    batches = min(max(jobs, FEWEST_REPLICATE_BATCHES), replicates)
    return list(pairwise(replicates * batch // batches for batch in range(batches + 1)))

"""How hot loops are compiled and spread over threads."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba

Item = TypeVar("Item")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise; NaN and infinity keep their meaning.
REORDER_SUMS = {"reassoc", "contract", "nsz", "arcp"}


def kernel(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit`, cached on disk and free of the GIL.

    The cache does not notice edits to a kernel called from another file: keep caller and callee together.
    """
    return numba.njit(**{"cache": True, "nogil": True, "error_model": "numpy", **options})


def thread_count() -> int:
    """The threads that Vicinal may use: `NUMBA_NUM_THREADS`, or else every core."""
    return int(vars(numba.config)["NUMBA_NUM_THREADS"])


def map_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`function` of each item, in order.

    Cut the work into items by the size of the data, never by the thread count: results must not depend on it.
    """
    items = list(items)
    threads = min(thread_count(), len(items))
    if threads < 2:
        return [function(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))

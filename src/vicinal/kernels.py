"""How hot loops are compiled and spread over threads."""

import hashlib
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from llvmlite import binding as llvm
from platformdirs import user_cache_path

Item = TypeVar("Item")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise; NaN and infinity keep their meaning.
REORDER_SUMS = {"reassoc", "contract", "nsz", "arcp"}

# Unless it is inlined, a kernel that another calls exists twice, with its sums in two orders, and a run that
# has just compiled it uses the other copy than runs that load it from the cache.
_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy", "forceinline": True}
_NUMBA_SETTINGS = vars(numba.config)


@cache
def cache_folder() -> Path:
    """Where compiled kernels are kept: outside the installation, which may be read-only, and by kind of CPU.

    numba numbers its cache files without a lock, so unlike nodes that shared a folder could swap their code.
    """
    root = _NUMBA_SETTINGS["CACHE_DIR"] or user_cache_path("vicinal")
    name = _NUMBA_SETTINGS["CPU_NAME"] or llvm.get_host_cpu_name()
    features = hashlib.sha256(numba.core.codegen.get_host_cpu_features().encode()).hexdigest()[:8]
    return Path(root, f"{name}-{features}")


def kernel(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit`, cached on disk and free of the GIL.

    The cache does not notice edits to a kernel called from another file: keep caller and callee together.
    """

    def decorate(function: Function) -> Function:
        # numba reads this setting only while decorating, so other libraries' caches stay where they were.
        ours, theirs = str(cache_folder()), _NUMBA_SETTINGS["CACHE_DIR"]
        _NUMBA_SETTINGS["CACHE_DIR"] = ours
        try:
            return numba.njit(**_OPTIONS | options)(function)
        finally:
            _NUMBA_SETTINGS["CACHE_DIR"] = theirs

    return decorate


def load_compiler() -> None:
    """What numba does before it loads its first kernel, even from the cache."""
    numba.core.registry.cpu_target.target_context.refresh()
    cache_folder()


def thread_count() -> int:
    """The threads that Vicinal may use: `NUMBA_NUM_THREADS`, or else every core."""
    return int(os.environ.get("NUMBA_NUM_THREADS") or _NUMBA_SETTINGS["NUMBA_NUM_THREADS"])


def batches(count: int, cells_each: int, most_cells: int = 1 << 15) -> list[slice]:
    """Runs of rows or columns whose working arrays stay in the processor's cache. Never none."""
    step = max(1, most_cells // cells_each)
    return [slice(first, first + step) for first in range(0, max(count, 1), step)]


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

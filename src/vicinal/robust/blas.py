"""Matrix products that give the same bytes on any number of cores."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  Loads scipy's own BLAS, which kernels call, before the controller looks.
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """A context or decorator that holds BLAS to one thread, since its rounding depends on their number."""
    with _controller().limit(limits=1, user_api="blas"):
        yield

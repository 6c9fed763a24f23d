"""numba's cache misses edits to a kernel that is called from another file, also in an upgrade."""

from importlib import import_module
from pkgutil import walk_packages

import pytest
from numba.extending import is_jitted


@pytest.mark.parametrize("package", ["weights", "robust", "dependence", "fragility", "outliers"])
def test_kernels_call_only_kernels_of_their_own_file(package):
    root = import_module(f"vicinal.{package}")
    modules = [import_module(found.name) for found in walk_packages(root.__path__, f"{root.__name__}.")]
    kernels = {value.py_func for module in modules for value in vars(module).values() if is_jitted(value)}
    assert kernels
    for caller in kernels:
        for callee in filter(is_jitted, map(caller.__globals__.get, caller.__code__.co_names)):
            assert callee.__module__ == caller.__module__, f"{caller.__name__} calls {callee.__name__}"

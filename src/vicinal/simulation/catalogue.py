"""The experiments on offer. The workflow imports this module, so it stays light."""

from types import ModuleType

from vicinal.errors import InputError, suggestion

DEFAULT_REPLICATES = {"outliers": 50, "power": 200, "covariance": 50}


def experiment_module(kind: str) -> ModuleType:
    """The module that holds `EXPERIMENT` and `replicate(sites, rng)` for a kind of simulation."""
    if kind == "outliers":
        from vicinal.simulation import outliers

        return outliers
    if kind == "power":
        from vicinal.simulation import power

        return power
    if kind == "covariance":
        from vicinal.simulation import covariance

        return covariance
    raise InputError(f"There is no simulation called {kind!r}. {suggestion(kind, DEFAULT_REPLICATES)}")

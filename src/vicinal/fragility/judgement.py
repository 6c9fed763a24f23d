"""From the two tails of a test to a verdict in plain words."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vicinal.dependence.options import DISPERSED_FACTOR

SLOPES_BY_POWER = ("mm", "rewlse", "s", "lts")


def judge(greater: Any, less: Any, alpha: float) -> NDArray[np.str_]:
    """clustered, dispersed, no_evidence or not_tested, from the p-values or q-values of both tails."""
    calm = np.where(less <= alpha / DISPERSED_FACTOR, "dispersed", "no_evidence")
    return np.where(np.isnan(greater), "not_tested", np.where(greater <= alpha, "clustered", calm))


def leading_slope(autocorrelation: pd.DataFrame) -> str:
    """The robust slope that speaks for all in a verdict: the most powerful of those that were run, or ""."""
    tests = set(autocorrelation["test"].unique())
    return next((test for test in SLOPES_BY_POWER if test in tests), "")


def towards(search: Any, verdict: str) -> bool | None:
    """Whether a row of the resistance table seeks this verdict or leaves it; None for the other tail."""
    if search.alternative == {"clustered": "less", "dispersed": "greater"}.get(verdict):
        return None
    return bool(search.goal == ("accept" if verdict == "no_evidence" else "reject"))

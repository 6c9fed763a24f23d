"""Why the classic, rank and robust tests of a variable disagree, and which places cause it."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from vicinal.data.codes import Verdict
from vicinal.dependence.decisions import judge

# Tests with one verdict still disagree on its strength when their statistics are this far apart.
WIDE_GAP = 0.15
MOST_TIPPING = 10

CULPRIT_COLUMNS = {
    **dict.fromkeys(["variable", "id"], "str"),
    **dict.fromkeys(["value", "neighbours_value"], "float64"),
    "cause": "str",
    "step": "int64",
    "test": "str",
    **dict.fromkeys(["statistic_without", "p_without"], "float64"),
}
Places = list[dict[str, Any]]
SLOPES_BY_POWER = ("mm", "rewlse", "s", "lts")


@dataclass(frozen=True)
class Evidence:
    """One variable's rows: its three tests with their verdicts, extremes, searches and removed places."""

    rank: Any
    classic: Any
    slope: Any | None
    extremes: list[Any]
    searches: list[Any]
    removed: list[Any]

    @property
    def dissenters(self) -> list[Any]:
        """The tests whose verdict differs from rank Moran's."""
        if self.rank.verdict == Verdict.NOT_TESTED:
            return []
        same = (self.rank.verdict, Verdict.NOT_TESTED)
        return [test for test in (self.classic, self.slope) if test and test.verdict not in same]


def may_disagree(classic: Any, rank: Any) -> bool:
    """Whether `explain` can need a variable's extremes, whatever the other variables' results are."""
    if classic.reason or rank.reason:
        return False
    beyond_all_shuffles = all(test.p_greater <= 1 / (test.permutations + 1) for test in (classic, rank))
    return not beyond_all_shuffles or _gap(classic.statistic, classic, rank) >= WIDE_GAP


def _gap(statistic: float, classic: Any, rank: Any) -> float:
    """How far a classic I lies from rank I, each taken from its own value under chance."""
    return float(abs(statistic - classic.expected - rank.statistic + rank.expected))


def explain(evidence: Evidence, alpha: float) -> tuple[str, Places]:
    """The kind of disagreement, if there is one, and its rows of the culprits table."""
    rank, classic, dissenters = evidence.rank, evidence.classic, evidence.dissenters
    if rank.verdict == Verdict.NOT_TESTED:
        return "", []
    classic_dissents = any(test is classic for test in dissenters)
    wide = _gap(classic.statistic, classic, rank) >= WIDE_GAP
    if (classic_dissents or wide) and (places := _extreme_places(evidence, alpha)):
        return "extreme_places" if classic_dissents else "strength", places
    return _tipping_places(evidence) if dissenters else ("", [])


def _extreme_places(evidence: Evidence, alpha: float) -> Places:
    """The most extreme places, up to the first without which classic Moran comes round to the ranks' view."""
    rank, classic = evidence.rank, evidence.classic
    alone = judge(classic.p_greater, classic.p_less, alpha)
    for step, extreme in enumerate(evidence.extremes, 1):
        agrees = judge(extreme.p_without, 1 - extreme.p_without, alpha) == rank.verdict
        closer = _gap(extreme.statistic_without, classic, rank) <= _gap(classic.statistic, classic, rank) / 2
        if agrees and (closer or alone != rank.verdict):
            return [
                {**row._asdict(), "cause": "extreme", "test": "moran"} for row in evidence.extremes[:step]
            ]
    return []


def _tipping_places(evidence: Evidence) -> tuple[str, Places]:
    """The fewest removals that bring classic Moran to the verdict, or rank Moran to the dissenter's."""
    dissenter = evidence.dissenters[0]
    wanted = {"rank_moran": dissenter.verdict}
    if dissenter is evidence.classic:
        wanted["moran"] = evidence.rank.verdict
    removals = [row for row in evidence.searches if row.search == "removal" and row.test in wanted]
    helpful = [row for row in removals if towards(row, wanted[row.test]) and row.units <= MOST_TIPPING]
    if not helpful:
        # If one analytic test already has the other's verdict, only the correction or the shuffles differ.
        close = any(towards(row, wanted[row.test]) is False for row in removals)
        return "borderline" if close else "diffuse", []
    best = min(helpful, key=lambda row: row.units)
    places = [
        {"variable": row.variable, "id": row.id, "value": row.old_value, "step": row.step, "test": row.test}
        for row in evidence.removed
        if row.test == best.test
    ]
    places[-1]["p_without"] = best.p_after
    return "borderline", [{**place, "cause": "tipping"} for place in places]


def leading_slope(autocorrelation: pd.DataFrame) -> str:
    """The robust slope that speaks for all in a verdict: the most powerful of those that were run, or ""."""
    tests = set(autocorrelation["test"].unique())
    return next((test for test in SLOPES_BY_POWER if test in tests), "")


def towards(search: Any, verdict: str) -> bool | None:
    """Whether a row of the resistance table seeks this verdict or leaves it; None for the other tail."""
    if search.alternative == {Verdict.CLUSTERED: "less", Verdict.DISPERSED: "greater"}.get(Verdict(verdict)):
        return None
    return bool(search.goal == ("accept" if verdict == Verdict.NO_EVIDENCE else "reject"))

"""One verdict per variable, from the tests of all variables, and the places behind any disagreement."""

from collections import defaultdict
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from vicinal.data.codes import Reason, Verdict
from vicinal.data.thresholds import STRENGTHS
from vicinal.dependence.corrections import Correction, q_values
from vicinal.dependence.decisions import judge, verdict_doubts
from vicinal.fragility.culprits import CULPRIT_COLUMNS, Evidence, explain, leading_slope, towards

FRAGILE_UNITS = 3

VERDICT_COLUMNS = {
    "variable": "str",
    "verdict": "str",
    "strength": "str",
    "n": "int64",
    **dict.fromkeys(["rank_moran", "moran", "robust_slope", "q_value"], "float64"),
    "q_is_bound": "bool",
    **dict.fromkeys(["classic_verdict", "robust_verdict"], "str"),
    "tests_agree": "bool",
    "disagreement": "str",
    "culprits": "int64",
    "holds_under_rules": "bool",
    "failing_rules": "str",
    "rules_tried": "int64",
    **dict.fromkeys(["changes_to_flip", "no_flip_within"], "float64"),
    "fragile": "bool",
    "reason": "str",
    "expected": "float64",
    "borderline": "bool",
}


def verdicts(
    autocorrelation: pd.DataFrame,
    resistance: pd.DataFrame,
    witnesses: pd.DataFrame,
    sensitivity: pd.DataFrame,
    extremes: pd.DataFrame,
    alpha: float = 0.05,
    correction: Correction = "fdr",
) -> dict[str, pd.DataFrame]:
    """`verdicts`, `culprits`, and `sensitivity` with its verdict rows corrected over the variables.

    The tables hold every variable of the study. Verdicts rest on permutation p-values, which never underflow.
    """
    ranks = judged(autocorrelation, "rank_moran", alpha, correction)
    classics = judged(autocorrelation, "moran", alpha, correction)
    slopes = judged(autocorrelation, leading_slope(autocorrelation), alpha, correction)
    of_verdicts = (sensitivity["subject"] == "verdict").to_numpy()
    settled = _settled(sensitivity[of_verdicts], ranks, alpha, correction)
    rules, searches, far_out = _by_variable(settled), _by_variable(resistance), _by_variable(extremes)
    removed = _by_variable(witnesses[witnesses["search"] == "removal"])
    rows, culprits = [], []
    for name, rank in ranks.items():
        classic, slope = classics[name], slopes.get(name)
        evidence = Evidence(rank, classic, slope, far_out[name], searches[name], removed[name])
        disagreement, places = explain(evidence, alpha)
        culprits += places
        failing = [
            rule.setting for rule in rules[name] if not rule.holds and rule.result != Verdict.NOT_TESTED
        ]
        rows.append(
            {
                **headline(rank),
                "moran": classic.statistic,
                "robust_slope": slope.statistic if slope else np.nan,
                "classic_verdict": classic.verdict,
                "robust_verdict": slope.verdict if slope else Verdict.NOT_TESTED,
                "tests_agree": not evidence.dissenters,
                "disagreement": disagreement,
                "culprits": len(places),
                "holds_under_rules": not failing,
                "failing_rules": ", ".join(failing),
                "rules_tried": sum(rule.result != Verdict.NOT_TESTED for rule in rules[name]),
                **_fragility(rank.verdict, searches[name]),
            }
        )
    sensitivity = sensitivity.copy(deep=False)
    for column in ("result", "holds"):
        sensitivity.loc[of_verdicts, column] = settled[column].to_numpy()
    return {
        "verdicts": pd.DataFrame(rows, columns=list(VERDICT_COLUMNS)).astype(VERDICT_COLUMNS),
        "culprits": pd.DataFrame(culprits, columns=list(CULPRIT_COLUMNS)).astype(CULPRIT_COLUMNS),
        "sensitivity": sensitivity,
    }


def judged(
    autocorrelation: pd.DataFrame, test: str, alpha: float, correction: Correction
) -> dict[Hashable, Any]:
    """One test's rows by variable, with `verdict`, `borderline`, and its tail's `q_value` and `at_floor`."""
    table = autocorrelation[autocorrelation["test"] == test]
    greater, less = table["p_greater"].to_numpy(), table["p_less"].to_numpy()
    q_greater, q_less = q_values(greater, correction), q_values(less, correction)
    verdict = judge(q_greater, q_less, alpha)
    used = table["permutations"].to_numpy()
    floor = 1 / (used + 1)
    borderline, too_few = verdict_doubts(greater, less, used, alpha, correction)
    undecidable = (verdict == Verdict.NO_EVIDENCE) & too_few
    few = Reason.TOO_FEW_PERMUTATIONS.value
    table = table.assign(
        verdict=np.where(undecidable, Verdict.NOT_TESTED, verdict),
        q_value=np.where(verdict == Verdict.DISPERSED, q_less, q_greater),
        borderline=borderline & ~undecidable,
        at_floor=np.where(verdict == Verdict.DISPERSED, less, greater) <= floor,
        # The table's own reason concerns its alternative, which need not be the verdict's tail.
        reason=np.where(undecidable, few, table["reason"].replace(few, "")),
    )
    return {row.variable: row for row in table.itertuples(index=False)}


def _settled(
    rows: pd.DataFrame, ranks: dict[Hashable, Any], alpha: float, correction: Correction
) -> pd.DataFrame:
    greater, settings = rows["p_value"].to_numpy(), rows["setting"].to_numpy()
    results = np.empty(len(rows), dtype=object)
    for setting in set(settings):
        p = greater[settings == setting]
        results[settings == setting] = judge(q_values(p, correction), q_values(1 - p, correction), alpha)
    own = np.array([ranks[name].verdict for name in rows["variable"]], dtype=object)
    return rows.assign(result=results, holds=results == own)


def _by_variable(table: pd.DataFrame) -> dict[Hashable, list[Any]]:
    rows = defaultdict(list)
    for row in table.itertuples(index=False):
        rows[row.variable].append(row)
    return rows


def headline(rank: Any) -> dict[str, object]:
    """What a `judged` row of rank Moran alone gives of a verdict."""
    distance = abs(rank.statistic - rank.expected) if rank.verdict != Verdict.NOT_TESTED else np.nan
    reached = [word for word, least in STRENGTHS.items() if distance >= least]
    return {
        "variable": rank.variable,
        "verdict": rank.verdict,
        "strength": max(reached, key=STRENGTHS.__getitem__, default=""),
        "n": rank.n,
        "rank_moran": rank.statistic,
        "q_value": rank.q_value,
        "q_is_bound": rank.at_floor,
        "reason": rank.reason,
        "expected": rank.expected,
        "borderline": rank.borderline,
    }


def _fragility(verdict: str, searches: list[Any]) -> dict[str, object]:
    """Searches overturn the uncorrected analytic test, which differs from the verdict in a close call."""
    searches = [row for row in searches if row.test == "rank_moran" and row.search != "one_value"]
    answer: dict[str, object] = {"changes_to_flip": np.nan, "no_flip_within": np.nan, "fragile": False}
    if verdict == Verdict.NOT_TESTED or towards(searches[0], verdict) is None:
        return answer
    if towards(searches[0], verdict):
        return answer | {"fragile": True}
    if found := [row.units for row in searches if row.found]:
        return answer | {"changes_to_flip": min(found), "fragile": min(found) <= FRAGILE_UNITS}
    return answer | {"no_flip_within": min(row.cap for row in searches)}

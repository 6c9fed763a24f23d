"""What is said about an indicator's pattern: its strength first, then whether it survives."""

import math
from dataclasses import dataclass, fields
from typing import Self

from vicinal.data.codes import Verdict
from vicinal.report.content.cells import sentences
from vicinal.report.results import Indicator, Results, Row
from vicinal.report.wording import Wording

# Both in the order that readers get them.
ROBUST_TESTS = ("mm", "rewlse", "s", "lts")
TESTS = ("rank_moran", "moran", "geary", "getis_ord", "dray_positive", "dray_negative", *ROBUST_TESTS)
NAMED_CULPRITS = 3
# From here on, rank I cannot be read without its value under chance.
NOTABLE_CHANCE = 0.05


@dataclass(frozen=True)
class Headline:
    """What verdicts.csv and regional_verdicts.csv share."""

    verdict: str
    strength: str
    reason: str
    n: int
    rank_moran: float
    expected: float
    q_value: float
    q_is_bound: bool
    borderline: bool

    @classmethod
    def of(cls, row: Row) -> Self:
        return cls(*(getattr(row, field.name) for field in fields(cls)))

    @property
    def is_tested(self) -> bool:
        return self.verdict != Verdict.NOT_TESTED


@dataclass(frozen=True)
class VerdictRow(Headline):
    """Of verdicts.csv."""

    classic_verdict: str
    robust_verdict: str
    tests_agree: bool
    disagreement: str
    culprits: int
    rules_tried: int
    holds_under_rules: bool
    failing_rules: str
    fragile: bool
    changes_to_flip: float
    no_flip_within: float

    @property
    def fails_a_rule(self) -> bool:
        return bool(self.rules_tried and not self.holds_under_rules)

    @property
    def is_doubtful(self) -> bool:
        return self.is_tested and (
            self.borderline or self.fragile or not self.tests_agree or self.fails_a_rule
        )


def verdict_of(results: Results, indicator: Indicator) -> VerdictRow:
    return VerdictRow.of(results.rows("verdicts", indicator)[0])


def settings_tried(results: Results, subject: str) -> list[str]:
    table = results.tables["sensitivity"]
    return table.loc[table["subject"] == subject, "setting"].unique().tolist()


def statistic(say: Wording, verdict: Headline) -> str:
    if not verdict.is_tested:
        return say("finding.untested_text", reason=say.reason(verdict.reason))
    q = say.p_statement("q", verdict.q_value, verdict.q_is_bound)
    return say("indicator.statistic", statistic=say.number(verdict.rank_moran, 2), places=verdict.n, q=q)


def verdict_words(say: Wording, verdict: Headline) -> str:
    if verdict.verdict in (Verdict.CLUSTERED, Verdict.DISPERSED):
        return say(f"verdict.{verdict.verdict}_{verdict.strength}")
    return say(f"verdict.{verdict.verdict}")


def rule_name(say: Wording, setting: str) -> str:
    """A setting of sensitivity.csv, such as "rook" or "knn6"."""
    return (
        say("rule.knn", k=setting.removeprefix("knn"))
        if setting.startswith("knn")
        else say(f"rule.{setting}")
    )


def culprit_names(results: Results, say: Wording, indicator: Indicator) -> str:
    rows = sorted(results.rows("culprits", indicator), key=lambda row: row.step)
    return say.listing(dict.fromkeys(results.name_of(row.id) for row in rows), NAMED_CULPRITS, "culprits")


def agreement(results: Results, say: Wording, indicator: Indicator) -> str:
    """What bears on the rank test's figures, and then what the other tests say."""
    return sentences(close_calls(say, verdict_of(results, indicator)), _other_tests(results, say, indicator))


def close_calls(say: Wording, verdict: Headline) -> str:
    by_size = verdict.expected >= NOTABLE_CHANCE
    return sentences(
        say("indicator.under_chance", expected=say.number(verdict.expected, 2)) if by_size else "",
        say("indicator.close_call") if verdict.borderline else "",
    )


def _other_tests(results: Results, say: Wording, indicator: Indicator) -> str:
    """Whether the classic, rank and robust tests agree, and if not, which places cause it."""
    verdict = verdict_of(results, indicator)
    cause = ""
    if verdict.disagreement:
        places = culprit_names(results, say, indicator)
        cause = say(f"disagreement.{verdict.disagreement if places else 'diffuse'}", places=places)
    if verdict.tests_agree:
        return sentences(
            say(
                "indicator.agree" if verdict.robust_verdict != Verdict.NOT_TESTED else "indicator.both_agree"
            ),
            cause,
        )
    classic, robust = (say(f"outcome.{code}") for code in (verdict.classic_verdict, verdict.robust_verdict))
    return sentences(say("indicator.disagree", classic=classic, robust=robust), cause)


def rules(say: Wording, verdict: VerdictRow) -> str:
    if verdict.fails_a_rule:
        names = [rule_name(say, setting) for setting in verdict.failing_rules.split(", ")]
        return say("indicator.rules_fail", rules=say.listing(names))
    return say("indicator.rules_hold", count=verdict.rules_tried) if verdict.rules_tried else ""


def flips(say: Wording, verdict: VerdictRow) -> str:
    if math.isfinite(verdict.changes_to_flip):
        return say("indicator.flips", count=verdict.changes_to_flip)
    return (
        say("indicator.no_flip", cap=verdict.no_flip_within) if math.isfinite(verdict.no_flip_within) else ""
    )

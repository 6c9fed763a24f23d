"""What is said about an indicator's pattern: its strength first, then whether it survives."""

import math

import numpy as np

from vicinal.report import colours
from vicinal.report.areas import Area
from vicinal.report.content.cells import columns, indicator_cell, number_cell, sentences
from vicinal.report.document import Cell, Table
from vicinal.report.results import NOT_TESTED, Indicator, Results, Row
from vicinal.report.wording import NO_VALUE, Wording

PATTERNS = ("clustered", "dispersed")
HIGH, LOW = 0, 1
NAMED_CULPRITS = 3
# From here on, rank I cannot be read without its value under chance.
NOTABLE_CHANCE = 0.05


def verdict_words(say: Wording, verdict: Row) -> str:
    if verdict.verdict in PATTERNS:
        return say(f"verdict.{verdict.verdict}_{verdict.strength}")
    return say(f"verdict.{verdict.verdict}")


def is_tested(verdict: Row) -> bool:
    return bool(verdict.verdict != "not_tested")


def is_doubtful(verdict: Row) -> bool:
    return is_tested(verdict) and (
        verdict.borderline or verdict.fragile or not verdict.tests_agree or fails_a_rule(verdict)
    )


def fails_a_rule(verdict: Row) -> bool:
    return bool(verdict.rules_tried and not verdict.holds_under_rules)


def rule_name(say: Wording, setting: str) -> str:
    """A setting of sensitivity.csv, such as "rook" or "knn6"."""
    return (
        say("rule.knn", k=setting.removeprefix("knn"))
        if setting.startswith("knn")
        else say(f"rule.{setting}")
    )


def culprit_names(results: Results, say: Wording, indicator: Indicator) -> str:
    rows = sorted(results.rows("culprits", indicator), key=lambda row: row.step)
    return say.listing(dict.fromkeys(results.name_of(row.id) for row in rows), NAMED_CULPRITS)


def agreement(results: Results, say: Wording, indicator: Indicator) -> str:
    """What bears on the rank test's figures, and then what the other tests say."""
    verdict = results.verdicts[indicator.name]
    by_size = verdict.expected >= NOTABLE_CHANCE
    return sentences(
        say("indicator.under_chance", expected=say.number(verdict.expected, 2)) if by_size else "",
        say("indicator.close_call") if verdict.borderline else "",
        _other_tests(results, say, indicator),
    )


def _other_tests(results: Results, say: Wording, indicator: Indicator) -> str:
    """Whether the classic, rank and robust tests agree, and if not, which places cause it."""
    verdict = results.verdicts[indicator.name]
    cause = ""
    if verdict.disagreement:
        places = culprit_names(results, say, indicator)
        cause = say(f"disagreement.{verdict.disagreement if places else 'diffuse'}", places=places)
    if verdict.tests_agree:
        return sentences(
            say("indicator.agree" if verdict.robust_verdict != "not_tested" else "indicator.both_agree"),
            cause,
        )
    classic, robust = (say(f"outcome.{code}") for code in (verdict.classic_verdict, verdict.robust_verdict))
    return sentences(say("indicator.disagree", classic=classic, robust=robust), cause)


def rules(say: Wording, verdict: Row) -> str:
    if fails_a_rule(verdict):
        names = [rule_name(say, setting) for setting in verdict.failing_rules.split(", ")]
        return say("indicator.rules_fail", rules=say.listing(names))
    return say("indicator.rules_hold", count=verdict.rules_tried) if verdict.rules_tried else ""


def flips(say: Wording, verdict: Row) -> str:
    if math.isfinite(verdict.changes_to_flip):
        return say("indicator.flips", count=verdict.changes_to_flip)
    return (
        say("indicator.no_flip", cap=verdict.no_flip_within) if math.isfinite(verdict.no_flip_within) else ""
    )


def chance_share(results: Results, indicator: Indicator) -> Row | None:
    rows = results.rows("noise", indicator)
    return next((row for row in rows if row.check == "chance_share" and math.isfinite(row.value)), None)


def is_mostly_chance(results: Results, indicator: Indicator) -> bool:
    row = chance_share(results, indicator)
    return row is not None and row.warning


def chance_sentence(say: Wording, row: Row) -> str:
    low, high = round(100 * row.low), round(100 * row.high)
    if high < 1:
        return say("noise.no_chance")
    share = say("format.percent", value=high)
    return say("noise.chance_share", share=share if low == high else say("format.range", low=low, high=share))


def verdict_table(results: Results, say: Wording, area: Area) -> Table:
    """A region gets the national verdicts, and its own number of places in clusters."""
    rows = []
    for indicator in results.headline:
        verdict = results.verdicts[indicator.name]
        row = [indicator_cell(indicator), _verdict_cell(results, say, indicator)]
        if not is_tested(verdict):
            rows.append(row + [Cell(NO_VALUE)] * (4 if area.region else 3))
            continue
        places = "" if area.region or verdict.tests_agree else culprit_names(results, say, indicator)
        note = say("cell.because", places=places) if places else ""
        row.append(Cell(say("cell.agree" if verdict.tests_agree else "cell.disagree"), note))
        row.append(_rules_cell(say, verdict))
        if area.region:
            clusters = results.clusters[indicator.position, area.units]
            counts = (number_cell(say, int(np.count_nonzero(clusters == kind))) for kind in (HIGH, LOW))
            row += [Cell(NO_VALUE)] * 2 if (clusters == NOT_TESTED).all() else counts
        else:
            row.append(_flips_cell(say, verdict))
        rows.append(row)
    last = ("#high", "#low") if area.region else ("#flips",)
    note = say("summary.verdicts_note_region" if area.region else "summary.verdicts_note")
    return Table(columns(say, "indicator", "pattern", "methods", "rules", *last), rows, note=note)


def _verdict_cell(results: Results, say: Wording, indicator: Indicator) -> Cell:
    verdict = results.verdicts[indicator.name]
    notes = [say.reason(verdict.reason)] if verdict.reason else []
    notes += [say("cell.borderline")] * bool(verdict.borderline)
    notes += [say("cell.fragile")] * bool(verdict.fragile) + [say("cell.chance")] * is_mostly_chance(
        results, indicator
    )
    mark = {"clustered": colours.STRENGTHS.get(verdict.strength), "dispersed": colours.ORANGE}.get(
        verdict.verdict
    )
    order = float(verdict.rank_moran - verdict.expected) if is_tested(verdict) else None
    return Cell(verdict_words(say, verdict), "; ".join(notes), order, mark=mark or colours.PLAIN)


def _rules_cell(say: Wording, verdict: Row) -> Cell:
    if fails_a_rule(verdict):
        return Cell(say("cell.fails", part=len(verdict.failing_rules.split(", ")), total=verdict.rules_tried))
    return Cell(say("cell.holds") if verdict.rules_tried else NO_VALUE)


def _flips_cell(say: Wording, verdict: Row) -> Cell:
    count, cap = verdict.changes_to_flip, verdict.no_flip_within
    if math.isfinite(count):
        return Cell(say("bound.at_most", units=count) if count > 1 else say.number(count), order=float(count))
    return (
        Cell(say("bound.none_within", cap=cap), order=float(cap + 1))
        if math.isfinite(cap)
        else Cell(NO_VALUE)
    )

"""The table of verdicts, and the values that mislead the classic test."""

import math
from collections.abc import Iterator

from vicinal.analyses.noise.chapter import NoiseChapter
from vicinal.analyses.verdicts.phrases import Headline, VerdictRow, culprit_names, verdict_of, verdict_words
from vicinal.data.codes import Strength, Verdict
from vicinal.report import colours
from vicinal.report.areas import Area
from vicinal.report.chapter import Context
from vicinal.report.content.cells import columns, indicator_cell, labels, own_value
from vicinal.report.document import Cell, Table
from vicinal.report.results import Indicator
from vicinal.report.wording import NO_VALUE, Wording

COLOURS = {
    Strength.STRONG: "#16436f",
    Strength.MODERATE: "#4b8cc4",
    Strength.WEAK: colours.PALE_BLUE,
    Strength.NEGLIGIBLE: colours.RULE,
}


def verdict_table(context: Context) -> Table:
    results, say, rows = context.results, context.say, []
    for indicator in context.headline:
        verdict = verdict_of(results, indicator)
        row = [indicator_cell(indicator), verdict_cell(context, indicator)]
        if not verdict.is_tested:
            rows.append(row + [Cell(NO_VALUE)] * 3)
            continue
        places = "" if verdict.tests_agree else culprit_names(results, say, indicator)
        note = say("cell.because", places=places) if places else ""
        row.append(Cell(say("cell.agree" if verdict.tests_agree else "cell.disagree"), note))
        rows.append([*row, _rules_cell(say, verdict), _flips_cell(say, verdict)])
    heads = columns(say, "indicator", "pattern", "methods", "rules", "#flips")
    return Table(heads, rows, note=say("summary.verdicts_note"))


def verdict_cell(context: Context, indicator: Indicator) -> Cell:
    say, verdict = context.say, verdict_of(context.results, indicator)
    notes = [say("cell.fragile")] * bool(verdict.fragile)
    if (noise := context[NoiseChapter]).is_mostly_chance(indicator):
        notes.append(noise.say("cell.chance"))
    return headline_cell(say, verdict, *notes)


def headline_cell(say: Wording, verdict: Headline, *remarks: str) -> Cell:
    notes = [say.reason(verdict.reason)] if verdict.reason else []
    notes += [say("cell.borderline")] * bool(verdict.borderline)
    mark = colours.ORANGE if verdict.verdict == Verdict.DISPERSED else colours.PLAIN
    if verdict.verdict == Verdict.CLUSTERED:
        mark = COLOURS[Strength(verdict.strength)]
    order = float(verdict.rank_moran - verdict.expected) if verdict.is_tested else None
    return Cell(verdict_words(say, verdict), "; ".join([*notes, *remarks]), order, mark=mark)


def _rules_cell(say: Wording, verdict: VerdictRow) -> Cell:
    if verdict.fails_a_rule:
        return Cell(say("cell.fails", part=len(verdict.failing_rules.split(", ")), total=verdict.rules_tried))
    return Cell(say("cell.holds") if verdict.rules_tried else NO_VALUE)


def _flips_cell(say: Wording, verdict: VerdictRow) -> Cell:
    count, cap = verdict.changes_to_flip, verdict.no_flip_within
    if math.isfinite(count):
        return Cell(say("bound.at_most", units=count) if count > 1 else say.number(count), order=float(count))
    return (
        Cell(say("bound.none_within", cap=cap), order=float(cap + 1))
        if math.isfinite(cap)
        else Cell(NO_VALUE)
    )


def misleading_values(context: Context, area: Area) -> Iterator[str]:
    """The values that, each on its own, give the classic test another verdict."""
    results, say = context.results, context.say
    for indicator in context.headline:
        rows = results.rows("culprits", indicator)
        if verdict_of(results, indicator).disagreement != "extreme_places" or len(rows) != 1:
            continue
        [row] = rows
        if (unit := results.ids.get_loc(row.id)) in area.units:
            yield say(
                "summary.misleading_value",
                place=results.name_of(row.id),
                indicator=labels(say, [indicator]),
                value=own_value(results, say, indicator, unit),
                around=say.quantity(row.neighbours_value, indicator.measure),
            )

"""The table of verdicts, and the values that mislead the classic test."""

import math
from collections.abc import Iterator

from vicinal.analyses.autocorrelation.chapter import AutocorrelationChapter
from vicinal.analyses.noise.chapter import NoiseChapter
from vicinal.analyses.verdicts.phrases import VerdictRow, culprit_names, verdict_of, verdict_words
from vicinal.data.codes import Strength, Verdict
from vicinal.report import colours
from vicinal.report.areas import Area
from vicinal.report.chapter import Context
from vicinal.report.content.cells import columns, indicator_cell, labels, number_cell, own_value
from vicinal.report.document import Cell, Table
from vicinal.report.results import Indicator
from vicinal.report.wording import NO_VALUE, Wording

COLOURS = {
    Strength.STRONG: "#16436f",
    Strength.MODERATE: "#4b8cc4",
    Strength.WEAK: colours.PALE_BLUE,
    Strength.NEGLIGIBLE: colours.RULE,
}


def verdict_table(context: Context, area: Area) -> Table:
    """A region gets the national verdicts, and its own number of places in clusters."""
    results, say, rows = context.results, context.say, []
    for indicator in context.headline:
        verdict = verdict_of(results, indicator)
        row = [indicator_cell(indicator), _verdict_cell(context, indicator)]
        if not verdict.is_tested:
            rows.append(row + [Cell(NO_VALUE)] * (4 if area.region else 3))
            continue
        places = "" if area.region or verdict.tests_agree else culprit_names(results, say, indicator)
        note = say("cell.because", places=places) if places else ""
        row.append(Cell(say("cell.agree" if verdict.tests_agree else "cell.disagree"), note))
        row.append(_rules_cell(say, verdict))
        if area.region:
            counts = context[AutocorrelationChapter].clusters.counts(indicator, area)
            row += [number_cell(say, count) for count in counts] if counts else [Cell(NO_VALUE)] * 2
        else:
            row.append(_flips_cell(say, verdict))
        rows.append(row)
    last = ("#high", "#low") if area.region else ("#flips",)
    note = say("summary.verdicts_note_region" if area.region else "summary.verdicts_note")
    return Table(columns(say, "indicator", "pattern", "methods", "rules", *last), rows, note=note)


def _verdict_cell(context: Context, indicator: Indicator) -> Cell:
    say, verdict = context.say, verdict_of(context.results, indicator)
    notes = [say.reason(verdict.reason)] if verdict.reason else []
    notes += [say("cell.borderline")] * bool(verdict.borderline) + [say("cell.fragile")] * bool(
        verdict.fragile
    )
    if (noise := context[NoiseChapter]).is_mostly_chance(indicator):
        notes.append(noise.say("cell.chance"))
    mark = colours.ORANGE if verdict.verdict == Verdict.DISPERSED else colours.PLAIN
    if verdict.verdict == Verdict.CLUSTERED:
        mark = COLOURS[Strength(verdict.strength)]
    order = float(verdict.rank_moran - verdict.expected) if verdict.is_tested else None
    return Cell(verdict_words(say, verdict), "; ".join(notes), order, mark=mark)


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

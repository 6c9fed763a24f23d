"""What the report says of each indicator's pattern."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial

from vicinal.analyses.autocorrelation.chapter import AutocorrelationChapter
from vicinal.analyses.noise.phrases import has_margins
from vicinal.analyses.verdicts import phrases
from vicinal.analyses.verdicts.evidence import culprit_table, test_table
from vicinal.analyses.verdicts.findings import caution, firmness_finding, pattern_finding
from vicinal.analyses.verdicts.phrases import ROBUST_TESTS, TESTS, settings_tried, verdict_of
from vicinal.analyses.verdicts.regional import OwnVerdicts
from vicinal.analyses.verdicts.summary import misleading_values, verdict_table
from vicinal.data.thresholds import DISPERSED_FACTOR, STRENGTHS
from vicinal.report.areas import Area
from vicinal.report.chapter import Change, Chapter, Parts, Worksheet, at
from vicinal.report.content.cells import NAMED_VALUES, sentences
from vicinal.report.content.changes import FEW, indicator_named, without_sizes
from vicinal.report.content.methods import NEIGHBOURS
from vicinal.report.document import Beside, Block, Paragraph, Section
from vicinal.report.results import Indicator, Row


class VerdictsChapter(Chapter):
    regional = True

    def prominence(self, indicator: Indicator) -> float:
        """The most clustered first, and the untested last."""
        statistic = verdict_of(self.results, indicator).rank_moran
        return statistic if math.isfinite(statistic) else -math.inf

    def levels(self, indicator: Indicator, area: Area) -> Parts[Paragraph]:
        if area.region:
            yield 30, Paragraph(self._own.in_brief(indicator, area), note=True)
        elif text := caution(self.say, verdict_of(self.results, indicator)):
            yield 30, Paragraph(text, note=True)

    def sections(self, area: Area) -> Parts[Section]:
        if self.context.headline:
            blocks = self._own.blocks(area) if area.region else self._patterns()
            yield 68, Section("patterns", self.say("section.patterns"), blocks)

    def _patterns(self) -> list[Block]:
        verdicts = {it: verdict_of(self.results, it) for it in self.context.headline}
        found = pattern_finding(self.say, verdicts), firmness_finding(self.context)
        return [*(replace(it, lead=it.lead + ".") for it in found if it), verdict_table(self.context)]

    @cached_property
    def _own(self) -> OwnVerdicts:
        return OwnVerdicts(self.context)

    def checks(self, area: Area) -> Parts[str]:
        if values := list(misleading_values(self.context, area)):
            listed = self.say.listing(values, NAMED_VALUES, "culprits")
            yield 80, self.say("summary.misleading", count=len(values), values=listed)

    def changes(self) -> Parts[Change]:
        for kind in ("verdict", "strength"):
            yield 80, Change(kind, self._change, FEW, partial(without_sizes, self.results))

    def indicator(self, indicator: Indicator, area: Area) -> Parts[Block]:
        """For a region it names no place, since those that matter may lie elsewhere."""
        results, say, verdict = self.results, self.say, verdict_of(self.results, indicator)
        lead, statistic = phrases.verdict_words(say, verdict) + ".", phrases.statistic(say, verdict)
        if area.region:
            opening = self._own.in_full(indicator, area)
            scatterplot = self.context[AutocorrelationChapter].scatterplot(indicator, area)
            if scatterplot:
                scatterplot = replace(scatterplot, note=sentences(scatterplot.note, say("own.scatter")))
            yield 90, Beside([[opening], [scatterplot]]) if scatterplot else opening
        elif verdict.is_tested:
            firmness = phrases.rules(say, verdict), phrases.flips(say, verdict)
            yield (
                90,
                Paragraph(sentences(statistic, phrases.agreement(results, say, indicator), *firmness), lead),
            )
            tables = (make(results, say, indicator) for make in (culprit_table, test_table))
            yield from at(20, *(table for table in tables if table.rows))
        else:
            yield 90, Paragraph(statistic, lead)

    def sheets(self) -> Parts[Worksheet]:
        rows = self.results.tables["verdicts"]
        graded = rows["verdict"].isin(["clustered", "dispersed"])
        words = (
            rows["verdict"]
            .mask(graded, rows["verdict"] + "_" + rows["strength"])
            .map(self.say.codes("verdict"))
        )
        checks = ["q_is_bound", "tests_agree", "holds_under_rules", "fragile", "reason"]
        names = ["variable", "verdict", "n", "rank_moran", "q_value", *checks]
        yield 70, Worksheet("verdicts", rows.assign(verdict=words)[names])

    def methods(self) -> Parts[Block | str]:
        say = self.say
        if others := [phrases.rule_name(say, it) for it in settings_tried(self.results, "verdict")]:
            yield NEIGHBOURS, say("weights.others", rules=say.listing(others))
        yield 90, Paragraph(sentences(*self._test_methods()), say("methods.patterns"))
        yield 90, Paragraph(sentences(*self._verdict_methods()), say("methods.verdicts"))

    def references(self) -> list[str]:
        used = [self.results.study["autocorrelation"]["correction"], "counts" * self.results.has_counts]
        return self.cited(*used, *self.results.tables["autocorrelation"]["test"].unique())

    def _change(self, row: Row) -> str:
        if row.kind == "strength":
            pattern = verdict_of(self.results, self.results.indicators[row.variable]).verdict
            old, new = (self.say(f"verdict.{pattern}_{strength}").lower() for strength in (row.old, row.new))
        else:
            old, new = (self.say(f"outcome.{verdict}") for verdict in (row.old, row.new))
        return self.say("change.verdict_item", indicator=indicator_named(self.context, row), old=old, new=new)

    def _test_methods(self) -> Iterator[str]:
        results, say = self.results, self.say
        settings, table = results.study["autocorrelation"], results.tables["autocorrelation"]
        shuffles = table.groupby("test")["permutations"].max()
        by_count: dict[int, list[str]] = {}
        for test in TESTS:
            if shuffles.get(test, 0):
                by_count.setdefault(shuffles[test], []).append(say(f"test.{test}"))
        yield say("methods.patterns_text", alternative=say(f"alternative.{settings['alternative']}"))
        for count, tests in by_count.items():
            yield say("methods.shuffles", tests=say.listing(tests, len(TESTS)), shuffles=count)
        if shuffles.index.isin(ROBUST_TESTS).any():
            yield say("methods.trimmed" if settings["trim"] else "methods.untrimmed")
        if results.has_counts:
            yield say("methods.rates")
        if (table["bands"] > 1).any():
            yield say("methods.bands")
            if has_margins(results):
                yield say("methods.implied_sizes")

    def _verdict_methods(self) -> Iterator[str]:
        say, settings = self.say, self.results.study["autocorrelation"]
        alpha, lower = settings["alpha"], settings["alpha"] / DISPERSED_FACTOR
        correction = say(f"correction.{settings['correction']}")
        wrong = say("format.percent", value=100 * (alpha + lower))
        yield say("methods.verdicts_text", correction=correction, alpha=alpha, lower=lower, wrong=wrong)
        yield say("methods.strength_text", **{word.value: least for word, least in STRENGTHS.items()})
        if len(self.results.tables["regional_verdicts"]):
            yield say("own.method")

"""The section on one indicator, for the page, for print and for a region."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vicinal.report import colours
from vicinal.report.areas import Area
from vicinal.report.charts.indicator import hair_plot
from vicinal.report.content import verdicts
from vicinal.report.content.cells import sentences
from vicinal.report.content.evidence import culprit_table, test_table, witness_table
from vicinal.report.document import Beside, Block, Figure, Paragraph, Section
from vicinal.report.file_names import slug
from vicinal.report.layers import Layers
from vicinal.report.results import NOT_TESTED, SPOTS, Indicator, Results

NAMED_DOTS = 3


def unsteady_clusters(results: Results) -> Counter[str]:
    """Per variable, the places whose cluster fails under another neighbour rule."""
    table = results.tables["sensitivity"]
    failed = table.loc[
        (table["subject"] == "rank_cluster") & ~table["holds"].astype(bool), ["variable", "id"]
    ]
    return Counter(failed.drop_duplicates()["variable"].value_counts().to_dict())


@dataclass(frozen=True)
class IndicatorSection:
    layers: Layers
    indicator: Indicator
    unsteady: int

    def on_page(self) -> Section:
        """Its maps are the explorer's, and scripts add the dots."""
        return self._section([*self._text, *self._charts(self._empty_scatter), *self._tables])

    def in_region(self) -> Section:
        """Names no place, since those that matter may lie elsewhere."""
        say, verdict = self.layers.say, self.layers.results.verdicts[self.indicator.name]
        text = sentences(say("finding.national"), self._statistic(), verdicts.rules(say, verdict))
        opening: list[Block] = [Paragraph(text, verdicts.verdict_words(say, verdict) + ".")]
        return self._section([Beside([opening, [self._empty_scatter]])] if self._empty_scatter else opening)

    def in_print(self, area: Area) -> Section:
        return self._section(
            [*self._text, self._maps(area), *self._charts(self._full_scatter()), *self._tables]
        )

    def _section(self, blocks: list[Block]) -> Section:
        return Section(self._file("section"), self.indicator.label, blocks)

    def _file(self, what: str) -> str:
        return f"{self.indicator.position + 1:02d}-{slug(self.indicator.name)}-{what}"

    @cached_property
    def _text(self) -> list[Block]:
        results, say, indicator = self.layers.results, self.layers.say, self.indicator
        verdict = results.verdicts[indicator.name]
        parts = [self._statistic()]
        if verdicts.is_tested(verdict):
            parts += [
                verdicts.agreement(results, say, indicator),
                verdicts.rules(say, verdict),
                verdicts.flips(say, verdict),
            ]
        blocks: list[Block] = [Paragraph(sentences(*parts), verdicts.verdict_words(say, verdict) + ".")]
        details = sentences(
            *self._clusters(),
            self._spots(),
            *self._noise(),
            say("indicator.size") if indicator.about.size_only else "",
        )
        return [*blocks, Paragraph(details)] if details else blocks

    def _statistic(self) -> str:
        say, verdict = self.layers.say, self.layers.results.verdicts[self.indicator.name]
        if not verdicts.is_tested(verdict):
            return say("finding.untested_text", reason=say.reason(verdict.reason))
        q = say.p_statement("q", verdict.q_value, verdict.q_is_bound)
        return say("indicator.statistic", statistic=say.number(verdict.rank_moran, 2), places=verdict.n, q=q)

    def _clusters(self) -> Iterator[str]:
        results, say = self.layers.results, self.layers.say
        codes = results.clusters[self.indicator.position]
        high, low, high_low, low_high, _ = np.bincount(
            codes[codes != NOT_TESTED], minlength=len(colours.CLUSTERS)
        )
        found = high + low + high_low + low_high
        if found:
            yield say("indicator.clusters", high=high, low=low, odd=high_low + low_high)
            if results.verdicts[self.indicator.name].rules_tried:
                yield say("indicator.clusters_hold", holding=found - self.unsteady, total=found)
        elif results.too_few_shuffles[self.indicator.position]:
            yield say("indicator.too_few_shuffles")
        elif (codes != NOT_TESTED).any():
            yield say("indicator.no_clusters")
        if len(names := results.names[results.borderline[self.indicator.position]]):
            yield say("indicator.borderline", count=len(names), places=say.listing(names))

    def _spots(self) -> str:
        spots = self.layers.results.spots[self.indicator.position]
        hot, cold, _ = np.bincount(spots[spots != NOT_TESTED], minlength=len(SPOTS))
        return self.layers.say("indicator.spots", hot=hot, cold=cold) if hot or cold else ""

    def _noise(self) -> Iterator[str]:
        say = self.layers.say
        for row in self.layers.results.rows("noise", self.indicator):
            if row.check == "chance_share" and math.isfinite(row.value):
                yield verdicts.chance_sentence(say, row)
            elif row.check == "too_small_total" and row.warning:
                yield say("noise.too_small", count=row.value, total=row.n)
            elif row.check == "gaussian_p" and row.warning:
                yield say("noise.gaussian", rate=say.percent(row.value))

    def _maps(self, area: Area) -> Block:
        layers, say, position = self.layers, self.layers.say, self.indicator.position
        clusters = replace(layers.cluster_classes, codes=layers.cluster_classes.codes[position])
        maps = []
        for what, classes in (("values", layers.value_classes[position]), ("clusters", clusters)):
            picture = area.map.picture(classes, f"{self.indicator.label}: {say(f'ui.{what}')}")
            maps.append(Figure(self._file(what), picture, say(f"ui.{what}")))
        return Beside([[figure] for figure in maps])

    def _charts(self, scatter: Figure | None) -> list[Block]:
        figures = [figure for figure in (scatter, self._hairs) if figure]
        return [Beside([[figure] for figure in figures])] if len(figures) > 1 else list(figures)

    @cached_property
    def _empty_scatter(self) -> Figure | None:
        say, scatter = self.layers.say, self.layers.moran[self.indicator.position]
        if scatter.is_empty:
            return None
        title = say("figure.scatter")
        return Figure(
            self._file("scatterplot"),
            scatter.plot.picture(title),
            title,
            say("figure.scatter_note"),
            "scatter",
        )

    def _full_scatter(self) -> Figure | None:
        if self._empty_scatter is None:
            return None
        results, position = self.layers.results, self.indicator.position
        scatter = self.layers.moran[position]
        plot = scatter.plot.copy()
        for code, colour in enumerate(colours.CLUSTER_DOTS):
            chosen = results.clusters[position] == code
            plot.dots(scatter.x[chosen], scatter.y[chosen], colour, behind=True)
        for code in dict.fromkeys(row.id for row in results.rows("culprits", self.indicator)[:NAMED_DOTS]):
            unit = results.ids.get_loc(code)
            plot.name(scatter.x[unit], scatter.y[unit], results.names[unit])
        return replace(self._empty_scatter, svg=plot.picture(self._empty_scatter.title), dots="")

    @cached_property
    def _hairs(self) -> Figure | None:
        say = self.layers.say
        plot = hair_plot(say, self.layers.results, self.indicator)
        title = say("figure.hairs")
        if plot is None:
            return None
        return Figure(self._file("hair-plot"), plot.picture(title), title, say("figure.hairs_note"))

    @cached_property
    def _tables(self) -> list[Block]:
        results, say = self.layers.results, self.layers.say
        if not verdicts.is_tested(results.verdicts[self.indicator.name]):
            return []
        tables = (make(results, say, self.indicator) for make in (culprit_table, test_table, witness_table))
        return [table for table in tables if table.rows]

"""What the report says of local clusters, and of the places that could overturn a test."""

from functools import cached_property

import pandas as pd

from vicinal.analyses.autocorrelation.charts import hair_plot, moran_plot
from vicinal.analyses.autocorrelation.clusters import COLOURS, Clusters
from vicinal.analyses.autocorrelation.witnesses import witness_table
from vicinal.analyses.verdicts.phrases import verdict_of
from vicinal.data.codes import Cluster
from vicinal.report.areas import Area
from vicinal.report.chapter import Change, Chapter, Field, Parts
from vicinal.report.charts.dots import DotChart
from vicinal.report.content.cells import sentences
from vicinal.report.content.changes import FEW, indicator_named, without_sizes
from vicinal.report.document import Beside, Block, Figure, Paragraph
from vicinal.report.maps.layer import Layer
from vicinal.report.results import Indicator, Row

NAMED_DOTS = 3
# The priority of the methods' paragraph on local tests.
LOCAL_METHODS = 80


class AutocorrelationChapter(Chapter):
    regional = True
    columns = {"local_moran": ["id", "variable", "rank_cluster", "reason", "value", "lag", "rank_borderline"]}

    @cached_property
    def clusters(self) -> Clusters:
        return Clusters(self.results, self.say)

    def changes(self) -> Parts[Change]:
        yield 70, Change("cluster", self._moves, FEW, self._by_indicator)

    def indicator(self, indicator: Indicator, area: Area) -> Parts[Block | str]:
        """A region gets only the scatterplot, beside the verdict."""
        if area.region:
            return
        yield from self.clusters.sentences(indicator)
        if figures := [it for it in (self.scatterplot(indicator, area), self._hairs(indicator)) if it]:
            yield 30, Beside([[figure] for figure in figures]) if len(figures) > 1 else figures[0]
        if verdict_of(self.results, indicator).is_tested:
            table = witness_table(self.results, self.say, indicator)
            if table.rows:
                yield 10, table

    def methods(self) -> Parts[Paragraph]:
        say, tests = self.say, self.results.study["autocorrelation"]["tests"]
        of_dray = say("methods.dray_text") if any(test.startswith("dray") for test in tests) else ""
        text = sentences(say("methods.resistance_text"), of_dray, say("methods.clusters_text"))
        yield LOCAL_METHODS, Paragraph(text, say("methods.resistance"))

    def references(self) -> list[str]:
        return self.cited()

    def layers(self) -> Parts[Layer]:
        legend = {it: (self.say(f"cluster.{it}"), COLOURS[it]) for it in Cluster if it != Cluster.NOT_TESTED}
        yield 70, Layer("clusters", self.say("layer.clusters"), self.clusters.kinds, legend)

    def fields(self) -> Parts[Field]:
        for name, it in self.results.indicators.items():
            yield 40, Field(f"{name}_cluster", self.clusters.kinds[it.position])
            yield 20, Field(f"{name}_borderline", self.clusters.borderline[it.position])

    def scatterplot(self, indicator: Indicator, area: Area) -> Figure | None:
        results, say = self.results, self.say
        x, y = self.clusters.values[indicator.position], self.clusters.lags[indicator.position]
        plot = moran_plot(say, results, indicator, x[area.units], y[area.units])
        culprits = dict.fromkeys(row.id for row in results.rows("culprits", indicator)[:NAMED_DOTS])
        named = [results.ids.get_loc(code) for code in culprits]
        return DotChart(plot, x, y, "clusters", row=indicator.position, named=named, keyed=True).figure(
            self.context,
            area,
            indicator.file_name("scatterplot"),
            say("figure.scatter"),
            sentences(say("figure.scatter_note"), say("figure.scores_note") if indicator.adjustment else ""),
        )

    def _hairs(self, indicator: Indicator) -> Figure | None:
        plot, title = hair_plot(self.say, self.results, indicator), self.say("figure.hairs")
        if plot is None:
            return None
        return Figure(
            indicator.file_name("hair-plot"), plot.picture(title), title, self.say("figure.hairs_note")
        )

    def _by_indicator(self, changes: pd.DataFrame) -> pd.DataFrame:
        """The most changed indicator first. A place that changes sides leaves and joins."""
        rows = without_sizes(self.results, changes)
        moves = rows.assign(joined=rows["new"] != Cluster.NONE, left=rows["old"] != Cluster.NONE, places=1)
        sums = moves.groupby(["variable", "cause"], as_index=False)[["joined", "left", "places"]].sum()
        return sums.sort_values("places", ascending=False, kind="stable")

    def _moves(self, row: Row) -> str:
        say, moves = self.say, {"joined": row.joined, "left": row.left}
        parts = [say(f"change.{move}", count=count) for move, count in moves.items() if count]
        return say(
            "change.cluster_item", indicator=indicator_named(self.context, row), moves=say.listing(parts)
        )

"""What is said about local clusters. Readers get those of the ranks."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from vicinal.analyses.verdicts.phrases import verdict_of
from vicinal.data.codes import Cluster, Reason
from vicinal.report import colours
from vicinal.report.results import Indicator, Results
from vicinal.report.wording import Wording

COLOURS = {
    Cluster.HIGH_HIGH: "#b2182b",
    Cluster.LOW_LOW: "#2166ac",
    Cluster.HIGH_LOW: "#f4a582",
    Cluster.LOW_HIGH: "#92c5de",
    Cluster.NONE: colours.PLAIN,
}


class Clusters:
    def __init__(self, results: Results, say: Wording) -> None:
        """It takes all that is needed of the long table at once. Arrays are (indicators, units)."""
        self.results, self.say = results, say
        self.kinds = results.column("local_moran", "rank_cluster", Cluster.NOT_TESTED)
        self.values, self.lags = (results.column("local_moran", name) for name in ("value", "lag"))
        # Where another seed could make or unmake a cluster.
        self.borderline = results.column("local_moran", "rank_borderline")
        table = results.tables["local_moran"]
        short = table["reason"].eq(Reason.TOO_FEW_PERMUTATIONS) & table["rank_cluster"].eq(Cluster.NOT_TESTED)
        self._short_of_shuffles = set(table.loc[short, "variable"].unique())

    @cached_property
    def _unsteady(self) -> Counter[str]:
        """Per variable, the places whose cluster fails under another neighbour rule."""
        table = self.results.tables["sensitivity"]
        failed = table.loc[
            (table["subject"] == "rank_cluster") & ~table["holds"].astype(bool), ["variable", "id"]
        ]
        return Counter(failed.drop_duplicates()["variable"].value_counts().to_dict())

    def sentences(self, indicator: Indicator) -> Iterator[str]:
        say, counts = self.say, Counter(self.kinds[indicator.position].tolist())
        high, low = counts[Cluster.HIGH_HIGH], counts[Cluster.LOW_LOW]
        odd = counts[Cluster.HIGH_LOW] + counts[Cluster.LOW_HIGH]
        if found := high + low + odd:
            yield say("indicator.clusters", high=high, low=low, odd=odd)
            if verdict_of(self.results, indicator).rules_tried:
                yield say(
                    "indicator.clusters_hold", holding=found - self._unsteady[indicator.name], total=found
                )
        elif indicator.name in self._short_of_shuffles:
            yield say("indicator.too_few_shuffles")
        elif counts[Cluster.NONE]:
            yield say("indicator.no_clusters")
        if len(names := self.results.names[self.borderline[indicator.position]]):
            yield say(
                "indicator.borderline", count=len(names), places=say.listing(names, table="local_moran")
            )

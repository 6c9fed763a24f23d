"""What the report says of how indicators go together, and of what cleaning and screening did to that."""

import math
from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from vicinal.analyses.covariance.charts import MOST_LABELLED, correlation_grid, spectrum
from vicinal.analyses.covariance.definitions import may_follow
from vicinal.data.codes import Reason
from vicinal.report.areas import Area
from vicinal.report.chapter import Chapter, Parts
from vicinal.report.content.cells import (
    columns,
    indicator_cell,
    labels,
    listing_table,
    most_rows,
    number_cell,
    sentences,
)
from vicinal.report.document import Beside, Block, Figure, Paragraph, Section, Table
from vicinal.report.results import Results, Row, rows_of
from vicinal.report.wording import Wording, user_text

STRONGEST_PAIRS = 15
NOTABLE_CORRELATION = 0.5
# The screen alone can move a correlation by some hundredths.
CHANCE_PLACES = 1
# A larger matrix would be a blur and weigh megabytes.
MOST_DRAWN = 250
MATRICES = (
    "correlation",
    "rank_correlation",
    "correlation_unscreened",
    "partial_correlation",
    "innovation_correlation",
)


class CovarianceChapter(Chapter):
    @property
    def _about(self) -> Row:
        return rows_of(self.results.tables["covariance_summary"])[0]

    def findings(self, area: Area) -> Parts[Paragraph]:
        say, indicators = self.say, self.results.indicators
        if pair := notable_pair(self.results.tables, self._telling_pairs()):
            first, second = (labels(say, [indicators[name]]) for name in (pair.first, pair.second))
            sense = "together" if pair.cleaned > 0 else "opposite"
            yield (
                20,
                Paragraph(say(f"finding.{sense}_text"), say(f"finding.{sense}", first=first, second=second)),
            )

    def _telling_pairs(self) -> set[frozenset[str]]:
        pairs = combinations(self.context.main, 2)
        return {frozenset((a.name, b.name)) for a, b in pairs if not may_follow(self.results, a, b)}

    def sections(self, area: Area) -> Parts[Section]:
        yield 60, _section(self.results, self.say, self._about, area)

    def methods(self) -> Parts[Paragraph]:
        say, about = self.say, self._about
        if about.reason:
            text = say("correlation.untested", reason=say.reason(about.reason))
        else:
            text = say("methods.covariance_text", estimator=say(f"estimator.{about.estimator}"))
            text = sentences(text, "" if about.screen_reason else say("methods.screen"))
        yield 65, Paragraph(text, say("methods.covariance"))

    def references(self) -> list[str]:
        return self.cited(self._about.estimator)


def _pairs(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """first, second, and their cleaned and rank correlation; the strongest cleaned one first."""
    names = tables["correlation"]["variable"].to_numpy()
    rows, others = np.triu_indices(len(names), 1)
    cleaned, rank = (tables[name].iloc[:, 1:].to_numpy(float)[rows, others] for name in MATRICES[:2])
    pairs = pd.DataFrame({"first": names[rows], "second": names[others], "cleaned": cleaned, "rank": rank})
    return pairs.sort_values("cleaned", key=abs, ascending=False, kind="stable")


def notable_pair(tables: Mapping[str, pd.DataFrame], among: set[frozenset[str]] | None = None) -> Row | None:
    """The strongest link that is beyond chance both as cleaned and in the ranks of all places."""
    pairs = _pairs(tables)
    weaker = np.minimum(pairs["cleaned"].abs(), pairs["rank"] * np.sign(pairs["cleaned"]))
    least = max(NOTABLE_CORRELATION, tables["covariance_summary"]["chance_correlation"].item())
    found = pairs[weaker > least].itertuples(index=False)
    return next((it for it in found if among is None or frozenset((it.first, it.second)) in among), None)


def _section(results: Results, say: Wording, about: Row, area: Area) -> Section:
    if about.reason:
        blocks: list[Block] = [Paragraph(say("correlation.untested", reason=say.reason(about.reason)))]
    else:
        figures = _figures(results, say, about)
        blocks = [
            Paragraph(say("correlation.introduction", indicators=about.p, places=about.n)),
            Paragraph(sentences(*_cleaning(say, about))),
            Paragraph(sentences(*_screening(results, say, about))),
            Beside([[figure] for figure in figures]),
            _pair_table(results, say),
            *_effects(results, say, most_rows(area)),
        ]
    return Section("correlations", say("section.correlations"), blocks)


def _cleaning(say: Wording, about: Row) -> Iterator[str]:
    if about.estimator == "sample":
        yield say("correlation.not_cleaned")
    else:
        key = "correlation.changes_little" if about.changes_little else "correlation.changes_much"
        yield say(key, change=_at_most(say, about.largest_change, 2))
    signal = about.signal_components
    yield say("correlation.signal", count=signal) if signal else say("correlation.no_signal")
    yield say("correlation.chance", size=_at_most(say, about.chance_correlation, CHANCE_PLACES))


def _at_most(say: Wording, bound: float, places: int) -> str:
    return say.number(math.ceil(10**places * bound) / 10**places, places)


def _screening(results: Results, say: Wording, about: Row) -> Iterator[str]:
    if about.incomplete_units:
        yield say("correlation.incomplete", count=about.incomplete_units)
    if about.screen_reason:
        yield say("correlation.no_screen", reason=say.reason(about.screen_reason))
        return
    if not about.screened_units:
        yield say("correlation.none_screened")
        return
    screen = results.tables["screen"]
    largest = screen[screen["reason"] == Reason.SCREENED].sort_values(
        ["population", "distance"], ascending=False
    )
    names = say.listing(results.names[results.units_of(largest["id"])], table="screen")
    yield say("correlation.screened", count=about.screened_units, places=names)
    if math.isfinite(about.screened_population_share):
        label = results.study["population_label"]
        key = "correlation.screened_size" if label else "correlation.screened_population"
        yield say(key, share=say.percent(about.screened_population_share), label=say.quoted(user_text(label)))
    if about.heavy_screen:
        yield say("correlation.heavy_screen")
    effects = len(results.tables["screen_effects"])
    yield say("correlation.effects", count=effects) if effects else say("correlation.no_effects")


def _figures(results: Results, say: Wording, about: Row) -> list[Figure]:
    picture = spectrum(say, results.tables["eigenvalues"], results.tables["marchenko_pastur"])
    figures = [Figure("spectrum", picture, say("figure.spectrum"), say("figure.spectrum_note"))]
    if about.p <= MOST_DRAWN:
        names = results.tables["components"].sort_values("order")["variable"].tolist()
        matrix = results.tables["correlation"].set_index("variable").loc[names, names].to_numpy(float)
        picture = correlation_grid(say, matrix, [results.indicators[name].label for name in names])
        note = say("figure.correlation_note" if about.p <= MOST_LABELLED else "figure.correlation_wide")
        figures.insert(0, Figure("correlations", picture, say("figure.correlation"), note))
    return figures


def _pair_table(results: Results, say: Wording) -> Table:
    matrices = {
        name: results.tables[name].set_index("variable") for name in MATRICES if len(results.tables[name])
    }
    rows = [
        [
            *(indicator_cell(results.indicators[name]) for name in (pair.first, pair.second)),
            *(number_cell(say, matrix.at[pair.first, pair.second], places=2) for matrix in matrices.values()),
        ]
        for pair in rows_of(_pairs(results.tables).head(STRONGEST_PAIRS))
    ]
    heads = columns(say, "indicator", "other", *(f"#{name}" for name in matrices))
    return Table(heads, rows, say("table.pairs"), say("table.pairs_note"))


def _effects(results: Results, say: Wording, most: int) -> list[Table]:
    table = results.tables["screen_effects"]
    rows = [
        [
            *(indicator_cell(results.indicators[name]) for name in (row.variable, row.other)),
            *(number_cell(say, value, places=2) for value in (row.screened, row.unscreened)),
        ]
        for row in rows_of(table.sort_values("change", key=abs, ascending=False).head(most))
    ]
    heads = columns(say, "indicator", "other", "#correlation", "#correlation_unscreened")
    return (
        [listing_table(say, say("table.effects"), heads, rows, len(table), "screen_effects")] if rows else []
    )

"""The section on how indicators go together, and on what cleaning and screening did to that."""

import math
from collections.abc import Iterator

import numpy as np

from vicinal.report.charts.joint import MOST_LABELLED, correlation_grid, spectrum
from vicinal.report.content.cells import (
    columns,
    indicator_cell,
    labels,
    listing_table,
    number_cell,
    sentences,
)
from vicinal.report.document import Beside, Block, Figure, Paragraph, Section, Table
from vicinal.report.results import Indicator, Results, Row, rows_of
from vicinal.report.wording import Wording, user_text

STRONGEST_PAIRS = 15
MOST_EFFECTS = 40
NOTABLE_CORRELATION = 0.5
# A larger matrix would be a blur and weigh megabytes.
MOST_DRAWN = 250
MATRICES = ("correlation", "correlation_unscreened", "partial_correlation", "innovation_correlation")


def strongest_pairs(results: Results) -> list[tuple[Indicator, Indicator, float]]:
    table = results.tables["correlation"]
    indicators = [results.indicators[name] for name in table["variable"]]
    matrix = table.drop(columns="variable").to_numpy(float)
    rows, others = np.triu_indices(len(matrix), 1)
    order = np.argsort(-np.abs(matrix[rows, others]), kind="stable")[:STRONGEST_PAIRS]
    return [(indicators[rows[at]], indicators[others[at]], matrix[rows[at], others[at]]) for at in order]


def screen_dependent(results: Results) -> set[frozenset[str]]:
    table = results.tables["screen_effects"]
    return set(map(frozenset, zip(table["variable"].tolist(), table["other"].tolist(), strict=True)))


def correlations(results: Results, say: Wording) -> Section:
    [about] = rows_of(results.tables["covariance_summary"])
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
            *_effects(results, say),
        ]
    return Section("correlations", say("section.correlations"), blocks)


def _cleaning(say: Wording, about: Row) -> Iterator[str]:
    if about.estimator == "sample":
        yield say("correlation.not_cleaned")
    else:
        key = "correlation.changes_little" if about.changes_little else "correlation.changes_much"
        # Rounded up, because the sentence says "no more than".
        yield say(key, change=say.number(math.ceil(100 * about.largest_change) / 100, 2))
    signal = about.signal_components
    yield say("correlation.signal", count=signal) if signal else say("correlation.no_signal")
    if math.isfinite(about.effective_n):
        yield say("correlation.effective", effective=round(about.effective_n))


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
    largest = screen[screen["reason"] == "screened"].sort_values(["population", "distance"], ascending=False)
    names = say.listing(results.names[results.units_of(largest["id"])])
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
            indicator_cell(first),
            indicator_cell(second),
            *(number_cell(say, matrix.at[first.name, second.name], places=2) for matrix in matrices.values()),
        ]
        for first, second, _ in strongest_pairs(results)
    ]
    heads = columns(say, "indicator", "other", *(f"#{name}" for name in matrices))
    return Table(heads, rows, say("table.pairs"), say("table.pairs_note"))


def _effects(results: Results, say: Wording) -> list[Table]:
    table = results.tables["screen_effects"]
    rows = [
        [
            *(indicator_cell(results.indicators[name]) for name in (row.variable, row.other)),
            *(number_cell(say, value, places=2) for value in (row.screened, row.unscreened)),
        ]
        for row in rows_of(table.sort_values("change", key=abs, ascending=False).head(MOST_EFFECTS))
    ]
    heads = columns(say, "indicator", "other", "#correlation", "#correlation_unscreened")
    return (
        [listing_table(say, say("table.effects"), heads, rows, len(table), "screen_effects")] if rows else []
    )


def correlation_finding(results: Results, say: Wording) -> Paragraph | None:
    """The strongest link that does not depend on leaving out unusual places."""
    dependent = screen_dependent(results)
    for first, second, value in strongest_pairs(results):
        if abs(value) >= NOTABLE_CORRELATION and frozenset((first.name, second.name)) not in dependent:
            names = {"first": labels(say, [first]), "second": labels(say, [second])}
            sense = "together" if value > 0 else "opposite"
            return Paragraph(say(f"finding.{sense}_text"), say(f"finding.{sense}", **names))
    return None

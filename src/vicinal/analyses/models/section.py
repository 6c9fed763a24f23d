"""The report's section on one model."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from vicinal.analyses.models.answer import REACH, Answer
from vicinal.data.codes import Estimator
from vicinal.report.areas import Area
from vicinal.report.content.cells import (
    columns,
    indicator_cell,
    listing_table,
    most_rows,
    number_cell,
    own_cell,
    p_cell,
    population_column,
    sentences,
    value_cell,
)
from vicinal.report.document import Block, Cell, Column, Paragraph, Points, Table
from vicinal.report.results import rows_of
from vicinal.report.wording import NO_BREAK

FURTHEST, MOST_ZONES = 10, 12


def blocks(answer: Answer, maps: list[Block], area: Area) -> Iterator[Block]:
    say = answer.say
    yield answer.finding()
    yield Paragraph(sentences(*answer.coverage()), note=True)
    if not answer.is_fitted:
        return
    yield from maps
    if len(zones := answer.rows("residual_zones")):
        yield _zones(answer, zones, most_rows(area, MOST_ZONES))
    yield _furthest(answer)
    yield answer.recommendation()
    is_lag = answer.summary.recommended == Estimator.LAG
    yield Paragraph(say("models.slopes_lag" if is_lag else "models.slopes"))
    yield Points(list(answer.slopes()))
    yield Paragraph(say("models.no_cause"))
    yield _estimates(answer, "coefficients", "estimator", "fit")
    if len(answer.rows("impacts")):
        yield _estimates(answer, "impacts", "effect", "effect")
    yield _tests(answer)


def _zones(answer: Answer, zones: pd.DataFrame, most: int) -> Table:
    say, results = answer.say, answer.results
    heads = [*columns(say, "model_zone", "model_side", "#model_places"), population_column(results, say)]
    rows = [
        [
            Cell(answer.zone_name(zone), place=zone.first_id),
            Cell(say(f"models.side.{zone.side}")),
            number_cell(say, zone.places),
            value_cell(say, zone.population, results.population_measure),
            Cell(answer.difference(zone.residual, answer.explained), order=zone.residual),
        ]
        for zone in rows_of(zones.head(most))
    ]
    heads += columns(say, "#model_gap")
    return listing_table(say, say("models.zones"), heads, rows, len(zones), "residual_zones")


def _furthest(answer: Answer) -> Table:
    say, results, places = answer.say, answer.results, answer.places
    rows = [
        [
            Cell(results.names[unit], place=results.ids[unit]),
            own_cell(results, say, answer.explained, unit),
            value_cell(say, places["fitted"][unit], answer.explained.measure),
            number_cell(say, places["score"][unit], 1),
        ]
        for unit in places["score"][~answer.few].dropna().abs().nlargest(FURTHEST).index
    ]
    heads = columns(say, "place", "#value", "#model_fitted", "#model_score")
    note = sentences(say("models.furthest_note"), say("models.few") if answer.few.any() else "")
    return Table(heads, rows, say("models.furthest"), note)


def _estimates(answer: Answer, table: str, across: str, names: str) -> Table:
    """A row per predictor, and a column per word of `across`."""
    say, found = answer.say, answer.rows(table)
    cells = {(row.term, getattr(row, across)): row for row in rows_of(found)}
    kinds = found[across].unique()
    rows = []
    for predictor in answer.predictors:
        step = answer.step(predictor)
        row = [indicator_cell(predictor), Cell(answer.difference(step, predictor))]
        for it in (cells[predictor.name, kind] for kind in kinds):
            reach = REACH * it.std_error * step
            places = int(np.clip(1 - np.floor(np.log10(reach)), 0, 9)) if reach > 0 else None
            shown = (say.number(figure, places) for figure in (it.estimate * step, reach))
            row.append(Cell(f"{NO_BREAK}±{NO_BREAK}".join(shown)))
        rows.append(row)
    heads = [
        *columns(say, "indicator", "model_step"),
        *(Column(say(f"models.{names}.{it}"), True) for it in kinds),
    ]
    return Table(heads, rows, say(f"models.{table}", **answer.words), say(f"models.{table}_note"))


def _tests(answer: Answer) -> Table:
    say = answer.say
    rows = [
        [
            Cell(say(f"models.test.{it.test}"), say.reason(it.reason) if it.reason else ""),
            number_cell(say, it.statistic, 2),
            p_cell(say, it.p_value),
        ]
        for it in rows_of(answer.rows("model_tests"))
    ]
    aic = [
        f"{say(f'models.fit.{name}')} {say.number(it.aic, 0)}"
        for name, it in answer.fits.items()
        if np.isfinite(it.aic)
    ]
    note = say(
        "models.tests_note", share=say.percent(answer.fits[Estimator.OLS].r_squared), aic="; ".join(aic)
    )
    return Table(columns(say, "model_test", "#model_statistic", "#model_p"), rows, say("models.tests"), note)

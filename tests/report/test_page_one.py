"""Page one's main indicators: which they are, and what is said under their maps."""

import re

import numpy as np
import pytest
from support.reports import WILD, WILD_NAME, under

from vicinal.analyses.covariance.definitions import may_follow
from vicinal.analyses.registry import parse_study
from vicinal.analyses.zones.atlas import Part
from vicinal.analyses.zones.chapter import telling
from vicinal.errors import InputError
from vicinal.report.results import rows_of

LEVELS = "Where values are high and low"


def main(report):
    return [it.name for it in report.context.main]


def card(rich, name, study=None, **tables):
    figure, *text = under(rich.report({"headline": [name], **(study or {})}, **tables), LEVELS)
    return figure, " ".join(f"{it.lead} {it.text}" for it in text)


def changed(rich, table, **columns):
    return rich.report().results.tables[table].assign(**columns)


def test_the_study_chooses_or_else_its_labelled_order_does(rich):
    assert main(rich.report({"headline": ["flat", "age"]})) == ["flat", "age"]
    assert main(rich.report()) == ["income", "age", "deaths"]


def test_a_headline_that_is_no_variable_is_refused():
    study = {"boundaries": {"source": "m.gpkg", "id": "id"}, "variables": ["income"], "headline": ["incom"]}
    with pytest.raises(InputError, match=r"study.yaml: headline: 'incom' is no variable.*income"):
        parse_study(study, "study.yaml")


def test_without_labels_income_leads_and_a_near_duplicate_is_passed_over(rich):
    variables = changed(rich, "variables", label="")
    assert main(rich.report(variables=variables))[:2] == ["income", "age"]
    units = changed(rich, "units", age=lambda it: np.sqrt(it["income"]))
    assert sorted(main(rich.report(variables=variables, units=units))) == ["../Noise", "deaths", "income"]


def test_a_card_names_its_zones_in_words_and_on_the_map(rich):
    (figure, text), zones = card(rich, "age"), rich.project.table("zones").query("variable == 'age'")
    names = rich.report().results.name_of
    assert len(zones) == 2
    for row in rows_of(zones):
        assert re.search(rf"(?i){row.side}(est)? in {row.places} places .*?: {row.value:.1f}\.", text)
        assert f">{names(row.first_id)}<" in figure.svg
    assert f"Whole map: {row.overall:.1f}." in text
    assert "certain" not in text


@pytest.mark.parametrize(
    ("zones", "told"),
    [
        ([(100, 5), (90, 6), (10, 1)], [100, 10]),
        ([(100, 1), (90, 6), (10, 2)], [100, 90]),
        ([(100, 1), (40, 6)], [100]),
    ],
)
def test_the_largest_zone_is_told_with_the_most_extreme(rich, zones, told):
    [row] = rows_of(rich.project.table("zones").query("side == 'low'")[:1])
    parts = [Part(row._replace(value=value), *[np.arange(3)] * 3, people) for people, value in zones]
    assert [it.population for it in telling(parts)] == told


def test_a_wrong_cell_is_not_named_as_the_highest(rich):
    text = card(rich, "income", zones=rich.report().results.tables["zones"][:0])[1]
    incomes = rich.project.table("units").set_index("id")["income"].drop(WILD)
    assert WILD_NAME not in text
    assert "Highest" not in text
    assert f"(€{incomes.max():,.0f})" in text


def test_noise_gets_its_ends_and_no_pattern(rich):
    text, values = card(rich, "../Noise")[1], rich.project.table("units")["../Noise"]
    assert "No zone of high or low values" in text
    assert "no evidence of a geographic pattern" in text
    assert re.search(rf"Highest in .*?{values.max():.0f}.*Lowest in .*?{values.min():.0f}", text)


@pytest.mark.parametrize("name", ["deaths", "flat"])
def test_no_place_is_named_for_chance_or_a_constant(rich, name):
    zones = rich.report().results.tables["zones"][:0]
    assert not re.search("High|Low", card(rich, name, zones=zones)[1])


def test_households_are_not_called_people(rich):
    text = card(rich, "age", {"population": "households"})[1]
    assert " households: " in text
    assert "people" not in text


@pytest.mark.parametrize(
    ("columns", "study", "follows"),
    [
        ({}, {}, False),
        ({"per": "residents"}, {}, True),
        ({"label": "Mean value"}, {}, True),
        ({"unit": "%"}, {}, True),
        ({}, {"compositions": {"all": ["income", "age"]}}, True),
    ],
)
def test_a_correlation_that_could_follow_from_a_definition_is_no_finding(rich, columns, study, follows):
    results = rich.report(study, variables=changed(rich, "variables", **columns)).results
    assert may_follow(results, results.indicators["income"], results.indicators["age"]) == follows


def test_a_hair_plot_with_flat_curves_is_not_drawn(rich):
    def drawn(**tables):
        return "01-income-hair-plot" in [it.name for it in rich.report(**tables).on_page().figures]

    assert drawn()
    assert not drawn(hairs=changed(rich, "hairs", p_value=0.001, decisive=False))

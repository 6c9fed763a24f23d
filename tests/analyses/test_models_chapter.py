"""From the study's `models` to the report's sentences."""

import numpy as np
import pandas as pd
import pytest
from support.maps import grid
from support.reports import outline_of

import vicinal
from vicinal.analyses.models import ANALYSIS
from vicinal.analyses.models.chapter import ModelsChapter
from vicinal.analyses.models.run import run
from vicinal.analyses.models.settings import Model
from vicinal.analyses.registry import parse_study
from vicinal.data.conform import conformed
from vicinal.release.main_tables import write_main_tables
from vicinal.report.areas import whole_map
from vicinal.report.chapter import Context, ordered
from vicinal.report.document import Points, figures_in
from vicinal.report.results import Results
from vicinal.weights.adjacency import Adjacency

SHAPES = grid(12)
MODELS = {
    "part": {"explain": "poor", "by": ["income", "flat"]},
    "whole": {"explain": "poor", "by": ["income", "north"]},
    "wrong": {"explain": "poor", "by": ["mistyped", "north"]},
    "none": {"explain": "flat", "by": ["income"]},
}


@pytest.fixture(scope="module")
def tables():
    rng, (north, east) = np.random.default_rng(1), np.divmod(np.arange(144), 12)
    income = 20_000 + 500 * east + rng.normal(0, 300, 144)
    poor = 60 - income / 500 + 0.3 * north + rng.normal(0, 0.7, 144)
    data = pd.DataFrame({"poor": poor, "income": income, "north": north, "flat": 1.0}, SHAPES.index)
    data["mistyped"] = income * np.where(np.arange(144) == 50, 10, 1)
    data.iloc[0, 0] = np.nan
    dataset, adjacency = (
        vicinal.Dataset.of(data),
        Adjacency.from_graph(vicinal.neighbours(SHAPES), data.index),
    )
    found = run(dataset, adjacency, {name: Model(**it) for name, it in MODELS.items()}, 1)
    described = {
        "label": "",
        "unit": ["%", "€", "", "", "€"],
        "size_only": False,
        "adjustment": "",
        "reason": "",
    }
    return {it.name: conformed(it, found[it.name]).to_pandas() for it in ANALYSIS.tables} | {
        "units": dataset.table().rename_axis("id").reset_index(),
        "variables": pd.DataFrame({"variable": data.columns, "position": range(5), **described}),
        "neighbours": adjacency.links("row"),
        "margins": pd.DataFrame(columns=["id", "period", "population"]),
        "flags": pd.DataFrame(columns=["id", "variable", "flag"]),
    }


def told(tables, language):
    results = Results(tables, {"study": {"language": language, "models": MODELS, "population_label": None}})
    chapter, area = Context(results, [ModelsChapter])[ModelsChapter], whole_map(results, outline_of(SHAPES))
    return ordered(chapter.findings(area)), ordered(chapter.sections(area)), chapter


def test_each_model_gets_its_answer(tables):
    (part, whole, wrong, none), sections, chapter = told(tables, "en")
    assert "is still clustered once “income” is allowed for, and less strongly: from 0.9" in part.lead
    assert "higher than predicted around" in part.text
    assert "no clear clustering once “income” and “north” are allowed for" in whole.lead
    assert "no clear clustering" in wrong.lead
    assert "the values do not vary" in none.text
    assert [len(figures_in(it.blocks)) for it in sections] == [2, 1, 1, 0]
    assert "“flat” is left out" in sections[0].blocks[1].text
    assert f"because of {SHAPES.index[50]}." in chapter.answers[2].recommendation().text
    slope = next(it for it in sections[1].blocks if isinstance(it, Points)).items[0].text
    assert slope.startswith("Where “income” is €1,000 higher, “poor” is on average ")
    assert float(slope.split("average ")[1].removesuffix(" percentage points lower.")) == pytest.approx(
        2, abs=0.1
    )
    assert ordered(chapter.profile())[0].texts[50]
    assert np.isnan(ordered(chapter.fields())[0].values[0])


@pytest.mark.parametrize("language", ["fr", "nl"])
def test_other_languages_have_their_own_sentences(tables, language):
    assert not {it.lead for it in told(tables, language)[0]} & {it.lead for it in told(tables, "en")[0]}


@pytest.mark.parametrize(
    ("by", "message"),
    [("incme", "Did you mean 'income'"), (["poor"], "cannot explain itself"), ([], "models.m.by")],
)
def test_a_faulty_model_is_refused_with_the_study(by, message):
    study = {"boundaries": {"source": "map.gpkg", "id": "code"}, "variables": ["poor", "income"]}
    with pytest.raises(vicinal.InputError, match=message):
        parse_study(study | {"models": {"m": {"explain": "poor", "by": by}}}, "study.yaml")


def test_the_workbook_has_the_models_in_words(tables, tmp_path):
    study = {"language": "fr", "models": MODELS}
    study |= dict.fromkeys(["population_label", "title", "organisation", "data_date"])
    units = tables["units"].assign(region="")
    write_main_tables(
        Context(Results(tables | {"units": units}, {"study": study}), [ModelsChapter]), tmp_path / "a.xlsx"
    )
    sheets = pd.read_excel(tmp_path / "a.xlsx", None, engine="calamine")
    assert sheets["Modèles"].loc[0, "Verdict"] == "Toujours groupé"
    assert {"Constante", "income (€)"} <= set(sheets["Coefficients"]["Terme"])
    np.testing.assert_allclose(sheets["Coefficients"]["Coefficient"], tables["coefficients"]["estimate"])

"""The study's `indices`, and what the report says of them."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from vicinal import Dataset, InputError
from vicinal.analyses.indices.chapter import IndicesChapter
from vicinal.analyses.indices.run import run
from vicinal.analyses.indices.settings import Index
from vicinal.analyses.registry import parse_study
from vicinal.report.chapter import Context, ordered
from vicinal.report.results import Results

N = 100
IDS = pd.Index([f"u{number:03}" for number in range(N)])
WHOLE = SimpleNamespace(region="", units=np.arange(N))
STEPS = pd.DataFrame({"a": np.arange(N) + 0.5, "b": np.arange(N) ** 2 + 0.5, "c": -np.arange(N) - 0.5}, IDS)


def chapter_of(values, errors=None, language="en", **index):
    settings = Index(**index or {"up": ["a", "b"], "down": ["c"]})
    tables = run(Dataset.of(values, errors=errors), {"need": settings}, 0.9, 1)
    tables["units"] = values.assign(id=IDS, name="Town " + IDS)
    described = {"label": "", "unit": "", "size_only": False, "adjustment": "", "reason": ""}
    tables["variables"] = pd.DataFrame({"variable": list(values), "position": range(3)} | described)
    study = {"language": language, "confidence": 0.9, "indices": {"need": settings.model_dump()}}
    return Context(Results(tables, {"study": study}), [IndicesChapter])[IndicesChapter]


def test_page_one_names_the_places_whose_whole_interval_is_high():
    [finding] = ordered(chapter_of(STEPS).findings(WHOLE))
    assert finding.lead == "10 places are firmly in the highest tenth for “need”"
    assert "Town u099 (rank 1)" in finding.text


def test_page_one_names_no_place_on_noise():
    noise = STEPS * 0 + np.random.default_rng(1).normal(size=(N, 3))
    [finding] = ordered(chapter_of(noise, noise * 0 + 1).findings(WHOLE))
    assert finding.lead.startswith("No place")
    assert "Town" not in finding.text


def test_a_part_against_the_rest_is_told_on_page_one():
    [finding] = ordered(chapter_of(STEPS, up=list("abc"), weights={"c": 0.5}).findings(WHOLE))
    assert "“c” runs against the rest" in finding.text


@pytest.mark.parametrize("language", ["en", "fr", "nl"])
def test_a_region_names_only_its_own_places(language):
    chapter, south = chapter_of(STEPS, language=language), SimpleNamespace(region="S", units=np.arange(3))
    [section] = ordered(chapter.sections(south))
    listed = [[row[0].place for row in table.rows] for [table] in section.blocks[3].columns]
    assert listed == [["u002", "u001"], ["u000"]]
    assert "Town" not in ordered(chapter.findings(south))[0].text


def test_profiles_layers_and_fields_follow_the_places_and_tell_of_gaps():
    values = STEPS.copy()
    values.iloc[0, :2] = values.iloc[50, 0] = np.nan
    chapter = chapter_of(values)
    [notes], [layer] = ordered(chapter.profile()), ordered(chapter.layers())
    assert notes.texts[0] == "It has no score for “need”."
    assert "estimated" in notes.texts[50]
    assert "ranks 1 of 99" in notes.texts[99]
    assert np.nanargmax(layer.values) == 99
    assert {it.name: it.values[98] for it in ordered(chapter.fields())}["need_rank"] == 2


def test_an_index_that_cannot_be_formed_says_why_and_claims_nothing():
    chapter = chapter_of(STEPS.assign(b=1.0))
    assert "because of “b”" in ordered(chapter.sections(WHOLE))[0].blocks[-1].text
    assert not ordered(chapter.findings(WHOLE), chapter.layers())


@pytest.mark.parametrize(
    ("index", "message"),
    [
        ({"up": ["poverty", "incom"]}, "indices.need: 'incom' is no variable.*income"),
        ({"up": ["poverty"]}, "two"),
    ],
)
def test_a_study_with_a_bad_index_is_refused(index, message):
    study = {"boundaries": {"source": "map.gpkg", "id": "id"}, "variables": ["poverty", "income"]}
    with pytest.raises(InputError, match=message):
        parse_study(study | {"indices": {"need": index}}, "study.yaml")


def test_the_workbook_gives_each_rank_with_its_interval():
    chapter = chapter_of(STEPS)
    [sheet] = ordered(chapter.sheets())
    best = sheet.rows.set_index("id").loc["u099"]
    assert best[["index", "rank", "rank_low", "rank_high"]].tolist() == ["need", 1, 1, 1]
    assert {"title", "about", *sheet.rows} - {"id", "reason"} == chapter.say.group("sheet.indices").keys()

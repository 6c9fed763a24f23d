"""What the report says of events, from tables that the analysis computed."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from vicinal.analyses.events.chapter import EventsChapter
from vicinal.analyses.events.run import run
from vicinal.analyses.events.tables import TABLES
from vicinal.data.dataset import Dataset
from vicinal.report.chapter import FILLER, Context, ordered, ranked
from vicinal.report.results import Results

N = 144
IDS = pd.Index([f"u{number:03}" for number in range(N)])
WHOLE = SimpleNamespace(region="", units=np.arange(N), in_print=False)
NORTH = SimpleNamespace(region="North", units=np.arange(N // 2), in_print=False)


def chapter_of(faults, language="en", periods=6):
    values = np.random.default_rng(1).normal(500, 2, (periods, N)).round()
    for cells, value in faults:
        values[cells] = value
    years = [
        replace(Dataset.of(pd.Series(row, IDS, name="income")), period=str(2011 + age))
        for age, row in enumerate(values)
    ]
    points = pd.DataFrame(np.column_stack(np.divmod(np.arange(N), 12)), IDS)
    tables = run(replace(years[-1], earlier=tuple(years[:-1])), points)
    assert {name: list(it) for name, it in tables.items()} == {it.name: it.names for it in TABLES}
    tables["units"] = pd.DataFrame({"id": IDS, "name": "Town " + IDS, "income": values[-1]})
    tables["series"] = pd.concat(it.values.assign(id=IDS, period=it.period) for it in years)
    described = {"variable": "income", "position": 1, "label": "Income", "unit": "€", "size_only": False}
    tables["variables"] = pd.DataFrame([described | {"adjustment": "", "reason": ""}])
    return Context(Results(tables, {"study": {"language": language}}), [EventsChapter])[EventsChapter]


def test_page_one_prefers_the_latest_period_and_profiles_tell_all():
    chapter = chapter_of([((5, 100), 600), ((2, 5), 900)])
    [finding] = ordered(chapter.findings(WHOLE))
    assert finding.lead == "1 place changed unexpectedly in 2016"
    assert "Town u100 in 2016, with €600 for “Income”" in finding.text
    assert finding.text[-5:] in ("€499.", "€500.", "€501.")
    [notes] = ordered(chapter.profile())
    assert np.flatnonzero(notes.texts).tolist() == [5, 100]
    assert notes.texts[5].startswith("In 2013, “Income” was €900")
    assert notes.texts[5].endswith("undid at least half of the difference.")


@pytest.mark.parametrize("period", [2, 5])
def test_page_one_passes_over_a_count_below_five(period):
    [finding] = ordered(chapter_of([((period, 5), 3), ((period, 100), 600)]).findings(WHOLE))
    assert "Town u100" in finding.text
    assert "Town u005" not in finding.text


@pytest.mark.parametrize("language", ["en", "fr", "nl"])
def test_a_regions_page_keeps_to_its_places(language):
    chapter = chapter_of([((5, 100), 600), (np.s_[2:, 5], 900)], language)
    [finding], [section] = ordered(chapter.findings(NORTH)), ordered(chapter.sections(NORTH))
    assert "Town u005" in finding.text
    assert chapter.say("events.after.step") in finding.text
    assert [row[0].place for row in section.blocks[-1].rows] == ["u005"]
    assert len(ordered(chapter.sections(WHOLE))[0].blocks[-1].rows) == 2


def test_noise_gives_no_prominent_finding():
    chapter = chapter_of([])
    [(priority, finding)] = ranked(chapter.findings(WHOLE))
    assert priority == FILLER
    assert finding.text.startswith("Of 720 values")
    assert not ordered(chapter.findings(NORTH), chapter.sections(NORTH))


def test_what_was_not_tested_is_not_called_calm():
    alone = chapter_of([], periods=1)
    assert not ordered(alone.findings(WHOLE))
    assert "nothing was tested" in ordered(alone.sections(WHOLE))[0].blocks[0].text
    [finding] = ordered(chapter_of([((2, 5), 900), (np.s_[5, 3:], np.nan)]).findings(WHOLE))
    assert finding.text.endswith("The values of 2016 could not be compared with earlier ones.")

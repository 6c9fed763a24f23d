"""What the report says of trends, from tables that the analysis computed."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from libpysal.weights import lat2W

from vicinal.analyses.trends.chapter import TrendsChapter
from vicinal.analyses.trends.run import run
from vicinal.analyses.trends.tables import TABLES
from vicinal.data.dataset import Dataset
from vicinal.dependence.options import Options
from vicinal.dependence.spots import rank_spots
from vicinal.report.chapter import FILLER, Context, ordered, ranked
from vicinal.report.results import Results
from vicinal.weights.adjacency import Adjacency

N = 144
IDS = pd.Index([f"u{number:03}" for number in range(N)])
REGIONS = np.repeat(["North", "Middle", "South"], N // 3)
AGE = np.arange(8)[:, None]
WHOLE = SimpleNamespace(region="", units=np.arange(N))
NORTH = SimpleNamespace(region="North", units=np.arange(N // 3))


def chapter_of(drift, language="en", periods=8):
    values = 1000 * np.exp(np.random.default_rng(1).normal(0, 0.01, (8, N)) + (0.03 + drift) * AGE)[:periods]
    years = [
        replace(Dataset.of(pd.Series(row, IDS, name="income")), period=str(2011 + age))
        for age, row in enumerate(values)
    ]
    dataset = replace(years[-1], earlier=tuple(years[:-1]))
    adjacency = replace(Adjacency.from_graph(lat2W(12, 12), pd.RangeIndex(N)), ids=IDS)
    tables = run(dataset, adjacency, rank_spots(dataset, adjacency, Options()), {})
    assert {name: list(it) for name, it in tables.items()} == {it.name: it.names for it in TABLES}
    tables["units"] = pd.DataFrame(
        {"id": IDS, "name": "Town " + IDS, "region": REGIONS, "income": values[-1]}
    )
    described = {"variable": "income", "position": 1, "label": "Income", "unit": "€", "size_only": False}
    tables["variables"] = pd.DataFrame([described | {"adjustment": "", "reason": ""}])
    study = {"language": language, "autocorrelation": {"alpha": 0.05}}
    return Context(Results(tables, {"study": study}), [TrendsChapter])[TrendsChapter]


def said(chapter, area):
    blocks = ordered(chapter.findings(area), chapter.indicator(chapter.results.indicators["income"], area))
    return " ".join(f"{it.lead} {it.text}" for it in blocks)


def two_movers():
    return 0.05 * ((IDS == "u005").astype(int) - (IDS == "u100"))


def test_page_one_names_who_pulled_away_and_who_fell_behind():
    chapter = chapter_of(two_movers())
    [finding] = ordered(chapter.findings(WHOLE))
    assert "2 places" in finding.lead
    assert "rose in Town u005." in finding.text
    assert "fell in Town u100." in finding.text
    notes = ordered(chapter.profile())
    [texts] = [it.texts for it in notes if hasattr(it, "texts")]
    assert np.flatnonzero(texts).tolist() == [5, 100]
    assert "rose here" in texts[5]


@pytest.mark.parametrize("language", ["en", "fr", "nl"])
def test_a_regions_page_keeps_to_its_places(language):
    text = said(chapter_of(two_movers() + 0.01 * (REGIONS == "South"), language), NORTH)
    assert "Town u005" in text
    assert not any(word in text for word in ("u100", "South", "Moran"))


def test_a_region_that_drifts_as_one_is_named():
    chapter = chapter_of(-0.02 * (REGIONS == "South"))
    assert "fell most in South" in said(chapter, WHOLE)
    assert "rose most" not in said(chapter, WHOLE)
    assert "widened" in ordered(chapter.findings(WHOLE))[0].text


def test_noise_gives_no_finding():
    assert [priority for priority, _ in ranked(chapter_of(0).findings(WHOLE))] == [FILLER]


def test_too_few_periods_are_not_taken_for_no_trend():
    text = said(chapter_of(two_movers(), periods=3), WHOLE)
    assert "too few periods" in text
    assert "stands out" not in text
    single = chapter_of(0, periods=1)
    assert (said(single, WHOLE), list(single.layers())) == ("", [])

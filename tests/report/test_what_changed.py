"""The sentences on change over time: right figures, and no name from noise, one wrong cell or a break."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from vicinal.analyses.history.chapter import HistoryChapter
from vicinal.data.dataset import Dataset
from vicinal.regional.api import regional_figures
from vicinal.report.areas import Area
from vicinal.report.chapter import Context
from vicinal.report.maps.change import change_classes
from vicinal.report.results import Results

SIDE, YEARS = 12, 8
IDS = pd.Index([f"p{number:03d}" for number in range(SIDE**2)], name="id")
NORTH, EAST = np.divmod(np.arange(SIDE**2), SIDE)
REGIONS = np.array(["South", "Middle", "North"])[NORTH // 4]
PEOPLE = np.random.default_rng(0).lognormal(8, 1.2, SIDE**2).round()
LARGEST = PEOPLE.argmax()
LINKS = np.nonzero(np.maximum(abs(NORTH - NORTH[:, None]), abs(EAST - EAST[:, None])) == 1)


def chapter_of(values, regions=REGIONS, breaks=(), unit="€", language="en", people=PEOPLE, links=LINKS):
    """`values` are (years from 2010, places), and `breaks` pairs of a year's and a place's position."""
    ids = pd.Index([f"p{number:03d}" for number in range(len(people))], name="id")
    periods = [str(2010 + at) for at in range(len(values))]
    places, datasets = pd.DataFrame({"name": ids, "region": regions}, ids), []
    for at, period in enumerate(periods):
        plain = Dataset.of(pd.DataFrame({"x": values[at]}, ids), pd.Series(people, ids))
        flags = pd.DataFrame({"x": ""}, ids)
        flags.iloc[[place for year, place in breaks if year == at], 0] = "break"
        variables = plain.variables.assign(unit=unit)
        datasets.append(replace(plain, period=period, places=places, flags=flags, variables=variables))
    about = {"variable": "x", "position": 1, "label": "Pay", "unit": unit, "size_only": False}
    tables = {
        "units": places.assign(population=people, x=values[-1]).reset_index(),
        "variables": pd.DataFrame([about | {"adjustment": "", "reason": ""}]),
        "series": pd.DataFrame(
            {"id": np.tile(ids, len(periods)), "period": np.repeat(periods, len(ids)), "x": values.ravel()}
        ),
        "flags": pd.DataFrame(
            [(ids[place], periods[year], "x", "break") for year, place in breaks],
            columns=["id", "period", "variable", "flag"],
        ),
        "neighbours": pd.DataFrame({"id": ids[links[0]], "neighbour": ids[links[1]]}),
        "regions": regional_figures(replace(datasets[-1], earlier=tuple(datasets[:-1]))),
    }
    tables["series"]["population"] = tables["series"]["id"].map(tables["units"].set_index("id")["population"])
    return Context(Results(tables, {"study": {"language": language}}), [HistoryChapter]).chapters[0]


def finding(values, region="", **options):
    chapter = chapter_of(values, **options)
    everything = np.arange(values.shape[1])
    inside = (chapter.results.regions == region) | (not region)
    units, neighbours = chapter.results.links
    area = Area(region, everything, inside, None, [], (units[inside[units]], neighbours[inside[units]]))
    return " ".join(f"{it.lead}. {it.text}" for _, it in chapter.findings(area)).replace("\u00a0", " ")


def noise(seed, years=YEARS, growth=0.0, walk=False, people=PEOPLE):
    """Small places are the noisiest."""
    rng = np.random.default_rng(seed)
    shocks = rng.normal(size=(years, len(people))) / np.sqrt(people)
    path = np.arange(years)[:, None] * np.log1p(growth) + (shocks.cumsum(axis=0) if walk else shocks)
    return rng.uniform(900, 1100, len(people)) * np.exp(path)


def names_somewhere(text):
    return " most in " in text or " least in " in text


def test_figures_that_hold_for_every_period_are_no_change():
    assert finding(np.tile(noise(0)[-1], (YEARS, 1))) == ""


def test_it_gives_both_changes_on_the_same_places_and_the_regions_at_either_end():
    values = noise(1, growth=np.array([0.01, 0.03, 0.05])[NORTH // 4])
    values[0, :20] = np.nan
    first, last = (np.average(values[at, 20:], weights=PEOPLE[20:]) for at in (0, -1))
    before, now = np.average(values[-2:], axis=1, weights=PEOPLE)
    north = np.average(values[:, 96:], axis=1, weights=PEOPLE[96:])
    text = finding(values)
    assert f"“Pay” rose by {100 * (last / first - 1):.1f}% from 2010 to 2017" in text
    assert f"from €{first:,.0f} to €{last:,.0f}" in text
    assert f"It rose most in North (+{100 * (north[-1] / north[0] - 1):.1f}%) and rose least in South" in text
    assert f"rose by {100 * (now / before - 1):.1f}% from 2016 to 2017" in text
    assert f"from €{before:,.0f} to €{now:,.0f}" in text
    assert f"from €{north[0]:,.0f} to €{north[-1]:,.0f}" in finding(values, "North")


@pytest.mark.parametrize(
    ("language", "words"),
    [("en", "fell by 3.5 points"), ("fr", "baisse de 3,5 points"), ("nl", "daalde met 3,5 procentpunt")],
)
def test_a_percentage_changes_by_points(language, words):
    values = 20 + EAST - 0.5 * np.arange(YEARS)[:, None]
    text = finding(values, unit="%", language=language)
    assert words in text
    assert not any(name in text for name in ("North", "South", "p0", "p1"))


@pytest.mark.parametrize("regions", [REGIONS, ""])
@pytest.mark.parametrize("years", [2, YEARS])
def test_noise_seldom_gets_a_name_or_a_direction(regions, years):
    texts = [finding(noise(seed, years, walk=seed % 2), regions=regions) for seed in range(20)]
    assert sum(map(names_somewhere, texts)) <= 3
    assert sum(" rose by " in text or " fell by " in text for text in texts) <= 2


@pytest.mark.parametrize("regions", [REGIONS, ""])
@pytest.mark.parametrize("year", [0, -2, -1])
@pytest.mark.parametrize("factor", [0.001, 10, 1000])
def test_one_wrong_cell_is_not_named_as_a_rise_and_does_not_sway_the_figure(regions, year, factor):
    values = noise(3, growth=0.02)
    values[year, LARGEST] *= factor
    text = finding(values, regions=regions)
    assert not names_somewhere(text)
    assert "rose by 14." in text or "rose by 15." in text
    assert f"This leaves out {IDS[LARGEST]}" in text


def test_a_large_place_that_keeps_pulling_away_is_named_and_a_small_one_is_not():
    growth = np.zeros(SIDE**2)
    growth[[LARGEST, PEOPLE.argmin()]] = 0.06, 0.3
    text = finding(noise(4, growth=growth + 0.02), regions="")
    assert f"Of the larger places, it rose most in {IDS[LARGEST]}" in text
    assert f"it rose most in {IDS[LARGEST]}" in finding(noise(4, growth=growth + 0.02), REGIONS[LARGEST])


def test_a_jump_across_a_break_is_remarked_and_not_named():
    values = noise(5, growth=0.02)
    values[4:, 96:] *= 1.5
    assert "rose most in North" in finding(values)
    text = finding(values, breaks=[(4, place) for place in range(96, 144)])
    assert "North" not in text
    assert "rose by 14." in text or "rose by 15." in text
    assert "This leaves out 48 places whose series have a break (in 2014)." in text

    text = finding(values, breaks=[(4, place) for place in range(144)])
    assert "from 2016 to 2017." in text
    assert "have a break (in 2014), so the two figures are not comparable." in text
    assert not names_somewhere(text)


def test_classes_of_change_are_symmetric_and_show_breaks_and_gaps():
    values = noise(6)
    values[1, :2] = values[0, :2] * [0.5, 1.5]
    values[1, 2], values[1, 3] = values[0, 2], np.nan
    chapter = chapter_of(values, breaks=[(1, 4)])
    for since, later in ((None, False), (0, True)):
        classes = change_classes(chapter.say, chapter.context.timeline.series[0], since)
        labels = dict(enumerate(classes.labels))
        fall, rise, steady, gap, broken = (labels.get(code) for code in classes.codes[1, :5])
        assert fall.replace("−", "+").replace("lower", "higher") == rise
        assert steady == labels[len(labels) // 2 - 1]
        assert (gap, broken) == (None, "Break in the series")
        assert (labels.get(classes.codes[2, 4]) == broken) is later


def test_the_change_of_an_averaged_median_says_that_it_is_no_median():
    chapter = chapter_of(noise(0))
    chapter.results.tables["variables"]["column"] = "MS_MEDIAN"
    everything = np.arange(SIDE**2)
    area = Area("", everything, everything >= 0, None, [], chapter.results.links)
    shift = chapter.shifts(chapter.results.indicators["x"], area)[0]
    for told in (shift.told(), shift.in_brief(shift), list(chapter.sections(area))):
        assert "not the area’s own median" in str(told)

"""Whatever shows a figure of several places says how it was formed."""

import numpy as np
import pandas as pd
import pytest

import vicinal
from vicinal.analyses.regions.chapter import RegionsChapter
from vicinal.data.names import kind_of
from vicinal.report.areas import Area
from vicinal.report.chapter import Context, ordered
from vicinal.report.document import figures_in
from vicinal.report.results import Results

N = 104
EVERY = np.arange(N)


def chapter_of(count, language="en"):
    """The first of `count` regions has no data."""
    regions = pd.Series([f"R{at * count // N:02d}" if count else "" for at in EVERY])
    values = pd.DataFrame({"pay": 1000.0 + EVERY, "homes": 10.0}).mask(regions == "R00", axis=0)
    people, about = pd.Series(5.0, EVERY), {"unit": "", "size_only": False, "adjustment": "", "reason": ""}
    tables = {
        "units": values.assign(id=EVERY.astype(str), name="", region=regions, population=people),
        "variables": pd.DataFrame(
            {
                "variable": ["pay", "homes"],
                "position": [1, 2],
                "label": "",
                "column": ["MS_MEDIAN", "n"],
                "scale": 1.0,
            }
            | about
        ),
        "flags": pd.DataFrame(columns=["id", "period", "variable", "flag"]),
        "margins": pd.DataFrame(columns=["id", "period", "population"]),
        "regions": vicinal.regional_figures(values, regions, population=people, totals=["homes"]),
    }
    return Context(
        Results(tables, {"study": {"language": language, "population_label": None}}), [RegionsChapter]
    ).chapters[0]


def area(region=""):
    return Area(region, EVERY, EVERY >= 0, None, [], ())


@pytest.mark.parametrize("count", [0, 3, 52])
@pytest.mark.parametrize(
    ("language", "caveat"),
    [("en", "not the area’s own median"), ("fr", "pas la médiane"), ("nl", "niet de mediaan")],
)
def test_a_median_is_never_averaged_silently(count, language, caveat):
    chapter = chapter_of(count, language)
    pay, homes = chapter.results.indicators.values()
    blocks, sections = ordered(chapter.indicator(pay, area())), ordered(chapter.sections(area()))
    [notes] = chapter.profile()
    assert (len(sections), len(figures_in(blocks))) == (count > 0, count == 52)
    parts = [blocks[0], *(it for beside in blocks[1:] for it in beside.columns)]
    parts += [chapter.overall(pay), notes.formed[0], *(it.blocks[0].rows[0] for it in sections)]
    assert all(caveat in str(part) for part in parts)
    assert caveat not in chapter.overall(homes)


def test_regions_stand_side_by_side_and_one_without_data_has_no_figure():
    chapter = chapter_of(4)
    [section], homes = ordered(chapter.sections(area())), chapter.results.indicators["homes"]
    [table] = section.blocks
    assert [it.title for it in table.columns[1:]] == ["Whole map", "R00", "R01", "R02", "R03"]
    assert [it.text for it in table.rows[1][1:]] == ["780", "–", "260", "260", "260"]
    assert table.rows[1][1].note == "78 of 104 places"
    assert (chapter.overall(homes, "R00"), chapter.overall(homes, "R01")) == ("", "260 (sum of the places)")
    [line] = ordered(chapter.indicator(homes, area("R00")))
    assert line.text == "R00: no figure · Whole map: 780, 78 of 104 places (sum of the places)."


def test_of_many_regions_the_ends_are_named_and_a_regions_page_names_no_other():
    chapter = chapter_of(52)
    [whole], [own] = (ordered(chapter.sections(area(it))) for it in ("", "R07"))
    assert [[it.note for it in row[2:]] for row in whole.blocks[0].rows] == [
        ["R51", "R01"],
        ["R01 and 50 more", "R51 and 50 more"],
    ]
    assert [it.title for it in own.blocks[0].columns[1:]] == ["Whole map", "R07"]


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("median", ["medianAge", "Revenu médian", "Mediaan inkomen", "Medianeinkommen", "Renta mediana"]),
        ("quantile", ["MS_Q1", "Eerste kwartiel", "90th percentile", "1er décile", "Perzentil"]),
        ("index", ["Welvaartsindex", "Indice de richesse", "GINI"]),
        ("", ["Mean age", "Professions intermédiaires", "Indicator", "Quarterly pay", "Media jobs"]),
    ],
)
def test_names_tell_what_cannot_be_averaged(kind, names):
    assert {kind_of(name) for name in names} == {kind}

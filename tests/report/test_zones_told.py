"""What the report says of zones is what the tables hold."""

import geopandas as gpd
import numpy as np
import pytest
from support.reports import CHAPTERS, dated_report

from vicinal.analyses.change_zones.chapter import ChangeZonesChapter
from vicinal.analyses.zones.chapter import ZonesChapter
from vicinal.data.codes import Side
from vicinal.report.areas import regions, whole_map
from vicinal.report.publish import Report
from vicinal.report.results import Results


def sentence(report, name, side, area=None):
    area = area or whole_map(report.results, report.outline)
    chapter, indicator = report.context[ZonesChapter], report.results.indicators[name]
    parts = (it for it in chapter.leading(indicator, area) if it.row.side == side)
    return "".join(chapter.told(indicator, area, it) for it in parts)


def zone(rich, name, side):
    row = rich.project.table("zones").query("variable == @name and side == @side").iloc[0]
    members = rich.project.table("zone_members")
    return row, members.loc[(members["variable"] == name) & (members["zone"] == row["zone"]), "id"]


def test_a_sentence_has_the_zones_places_people_and_figures(rich):
    (row, _), text = zone(rich, "income", "low"), sentence(rich.report(), "income", Side.LOW)
    assert text.startswith(f"“Income” is lowest in {row['places']} places around ")
    assert text.endswith(
        f", home to {round(row['population'], -3):,.0f} people: €{row['value']:,.0f}, "
        f"against €{row['overall']:,.0f} overall (weighted means)."
    )


def test_no_superlative_where_a_place_outside_goes_further(rich):
    assert sentence(rich.report(), "income", Side.HIGH).startswith("“Income” is high in ")


def test_without_a_population_or_a_zone(rich):
    units = rich.report().results.tables["units"].assign(population=np.nan)
    assert "people" not in sentence(rich.report(units=units), "income", Side.LOW)
    assert "people" not in sentence(rich.report({"population_label": "Votes"}), "income", Side.LOW)
    assert sentence(rich.report(), "flat", Side.LOW) == ""


def test_a_region_gives_its_own_zone_beside_its_figure_and_the_whole_maps(rich):
    report, zones = rich.report(), rich.project.table("regional_zones")
    [row] = zones.query("region == 'East' and variable == 'age' and side == 'low'").itertuples()
    east = next(it for it in regions(report.results, report.outline) if it.region == "East")
    text = sentence(report, "age", Side.LOW, east)
    assert f"is low in {row.places} places" in text
    assert f"{row.value:.1f}, against {row.overall:.1f} in the region and {row.national:.1f} on" in text


def test_the_geopackage_has_each_places_zone(rich):
    layer, (row, ids) = gpd.read_file(rich.release / "units.gpkg"), zone(rich, "age", "high")
    assert set(layer.loc[layer["age_zone"] == f"high_{row['zone']}", "id"]) == set(ids)


@pytest.mark.parametrize(
    ("language", "words"),
    [("en", "rose more than"), ("fr", "a plus augmenté"), ("nl", "sterker gestegen")],
)
def test_a_zone_of_change_is_told_beside_the_whole_map(rich, language, words):
    dated = dated_report(rich, language=language)
    more = {"course": "rose_more", "start": "2016", "end": "2022", "scale": "ratio"}
    zones = rich.project.table("zones").assign(**more, value_before=111.0, overall_before=222.0)
    tables = {"change_zones": zones, "change_zone_members": rich.project.table("zone_members")}
    results = Results({**dated.results.tables, **tables}, dated.results.provenance)
    report = Report(results, dated.outline, [*CHAPTERS, ChangeZonesChapter])
    area = whole_map(results, report.outline)
    paragraph, table = (
        it for _, it in report.context[ChangeZonesChapter].indicator(results.indicators["income"], area)
    )
    assert all(it in paragraph.text for it in (words, "2016", "111", "222"))
    assert len(table.rows) == (zones["variable"] == "income").sum()

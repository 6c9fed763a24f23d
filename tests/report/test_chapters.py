"""A chapter that the report has never heard of, and a report without its usual ones."""

import re

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from support.releases import holds, page_data
from support.reports import CHAPTERS, WILD, WILD_NAME, Gaps, gaps_report, section_text, stored, under
from support.shared import CHECKOUT

from vicinal.analyses.registry import Registry
from vicinal.report.chapter import FILLER, Chapter, composed
from vicinal.report.document import Heading, Paragraph
from vicinal.report.geopackage import write_geopackage
from vicinal.report.maps.layer import Layer
from vicinal.report.wording import read_messages


def test_the_report_names_no_analysis_and_none_of_their_tables():
    names = {name for it in Registry() for name in (it.name, *(table.name for table in it.tables))}
    # Words of the browser, of arrays and of plain prose count only where a table is meant.
    everyday = {
        "regions",
        "events",
        "indices",
        "history",
        "screen",
        "zones",
        "verdicts",
        "hairs",
        "resistance",
    }
    as_table = rf"""(?:tables\[|column\(|rows\(|spread\()"(?:{"|".join(everyday)})\""""
    pattern = re.compile(rf"\b(?:{'|'.join(names - everyday)})\b|{as_table}")

    def naming(package):
        files = (CHECKOUT / "src/vicinal" / package).rglob("*.*")
        return {
            (path.name, name)
            for path in files
            if path.suffix != ".pyc"
            for name in pattern.findall(path.read_text(encoding="utf-8"))
        }

    assert ("clusters.py", "local_moran") in naming("analyses")
    assert ("chapter.py", 'tables["regions"') in naming("analyses")
    assert naming("report") == set()


def test_without_chapters_the_report_still_shows_the_data(rich, tmp_path):
    report = rich.report(chapters=[])
    report.write_pages(tmp_path)
    report.write_print(tmp_path)
    assert "The data describe 2024." in section_text(tmp_path / "report.html", "summary")
    assert "Left out the values do not vary" in section_text(tmp_path / "report.html", "data-audit")
    assert list(page_data(tmp_path / "regions/east.html")["layers"]) == ["values"]
    assert (tmp_path / "figures/01-income-values.svg").exists()


def test_a_new_chapter_reaches_the_page_the_pdf_and_the_geopackage(rich, tmp_path):
    report = gaps_report(rich, language="fr")
    report.write_pages(tmp_path)
    assert f"Écarts. Widest in {WILD_NAME}." in section_text(tmp_path / "report.html", "summary")
    assert "<b>" in section_text(tmp_path / "report.html", "gaps")
    assert list(page_data(tmp_path / "report.html")["layers"]) == [
        "values",
        "zones",
        "clusters",
        "statuses",
        "gaps",
    ]
    printed = report.in_print()
    assert [section.key for section in printed.sections][-4:] == ["gaps", "suspects", "data-audit", "methods"]
    assert "01-income-gaps" in [figure.name for figure in printed.figures]
    shapes = gpd.read_file(rich.project.folder / "map.gpkg").set_index("code").geometry
    write_geopackage(report.context, stored(shapes), tmp_path / "units.gpkg")
    assert gpd.read_file(tmp_path / "units.gpkg").set_index("id").loc[WILD, "gap"] == Gaps.WIDEST


def test_a_chapter_that_knows_nothing_of_regions_tells_them_nothing_of_other_places(rich, tmp_path):
    gaps_report(rich).write_pages(tmp_path)
    east = tmp_path / "regions/east.html"
    assert holds(tmp_path / "report.html", Gaps.WIDEST)
    assert not holds(east, Gaps.WIDEST)
    assert WILD_NAME not in east.read_text()
    assert "gaps" in page_data(east)["layers"]


@pytest.mark.parametrize(
    ("asked", "title", "priorities", "shown"),
    [
        ("change", "What changed over time", [1, 7, 3, 6, 2, 5, 4], "76543"),
        ("other", "Further findings", [1, 7, 3, 6, 2, 5, 4], "7654321"),
        ("places", "Places that stand out", [FILLER, 1], "1"),
        ("places", "Places that stand out", [FILLER, FILLER], "0"),
    ],
)
def test_findings_go_under_their_question_and_a_filler_only_alone(tiny, asked, title, priorities, shown):
    class Many(Chapter):
        question = asked

        def findings(self, area):
            return [(priority, Paragraph(str(priority))) for priority in priorities]

    assert "".join(it.text for it in under(tiny.report(chapters=[Many]), title) if not it.note) == shown


def test_strings_continue_the_paragraph_of_their_priority():
    assert composed(
        [(60, Paragraph("a", "Lead")), "c", (9, Heading("H"))], [(60, "b"), "", "d", (9, "e")]
    ) == [
        Paragraph("a b", "Lead"),
        Paragraph("c d"),
        Heading("H"),
        Paragraph("e"),
    ]


def test_a_chapter_replaces_messages_for_itself_alone(tiny):
    class Rival(Chapter):
        messages = {"en": {"section": {"summary": "Mine", "places": "Mine"}}}

    report = tiny.report(chapters=[*CHAPTERS, Rival])
    page = report.on_page()
    assert (page.summary.title, page.sections[0].title) == ("Summary", "Unusual places")
    assert report.context[Rival].say("section.summary") == "Mine"


def test_english_fills_the_gaps_of_a_folder_of_messages(tmp_path):
    (tmp_path / "en.toml").write_text('a = "A"\nb = "B"\nc = "C"')
    (tmp_path / "nl.toml").write_text('a = "Aa"\nc = { one = "een", other = "veel" }')
    assert read_messages(tmp_path, "fr") == {"a": "A", "b": "B", "c": "C"}
    assert read_messages(tmp_path, "nl") == {"a": "Aa", "b": "B", "c.one": "een", "c.other": "veel"}


def test_changes_that_no_chapter_words_are_still_told(rich, tmp_path):
    changes = pd.DataFrame({"kind": ["side", "side"]}).assign(variable="", id=WILD, name="", cause="data")
    rich.report(provenance={"previous": "20270102T090032Z-31846923"}, changes=changes).write_pages(tmp_path)
    assert "Other changes: “side” (2)." in section_text(tmp_path / "report.html", "summary")


def test_a_column_is_spread_by_identifier_whatever_the_rows(tiny):
    rows = {"id": list("cazb"), "variable": ["tied", "some", "some", "other"], "n": [1, 2, 3, 4]}
    results = tiny.report(long=pd.DataFrame(rows), short=pd.DataFrame({"id": ["b"], "word": ["x"]})).results
    np.testing.assert_array_equal(results.column("long", "n", 0), [[2, 0, 0], [0, 0, 1]])
    assert results.column("short", "word").tolist() == ["", "x", ""]


@pytest.mark.parametrize(
    ("name", "values", "legend", "words"),
    [
        ("values", np.zeros(3), None, "Two map layers are called 'values'"),
        ("mine", np.zeros(2), None, r"shape \(2,\). Give \(3,\) or \(2, 3\)"),
        ("mine", np.zeros(3), dict.fromkeys("abcdefghijklmno", ("", "")), "more than 14 classes"),
        ("mine", np.array(["a"] * 3, object), None, "needs a legend"),
    ],
)
def test_a_layer_that_cannot_be_drawn_is_named(tiny, name, values, legend, words):
    class Faulty(Chapter):
        def layers(self):
            yield Layer(name, "", values, legend)

    with pytest.raises(ValueError, match=words):
        tiny.report(chapters=[Faulty]).in_print()

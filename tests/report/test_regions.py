"""What a regional page may tell of other places, and what it says has changed."""

import re
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from support.releases import holds, page_data
from support.reports import WILD, dated_report, section_text

SECRET = 987_654


def test_a_regional_page_does_not_depend_on_the_values_of_places_that_it_does_not_show(rich, tmp_path):
    """Each value elsewhere moves a little, and the greatest a lot. No place changes its class."""
    tables = rich.report().results.tables
    shown = page_data(rich.release / "regions/east.html")["ids"]
    units, local, expected = (tables[name].copy() for name in ("units", "local_moran", "expected"))
    hidden = ~units["id"].isin(shown)
    own = units.loc[units["region"] == "East", "id"]
    greatest = units.loc[hidden, "income"].idxmax()

    def page(extreme, shift):
        moved = units.assign(income=units["income"] + shift * hidden * 0.6)
        moved.loc[greatest, "income"] = extreme
        beyond = ~local["id"].isin(own)
        folder = tmp_path / str(extreme)
        rich.report(
            units=moved,
            local_moran=local.assign(
                value=local["value"].mask(~local["id"].isin(shown), extreme),
                lag=local["lag"].mask(beyond, extreme),
            ),
            expected=expected.assign(income=expected["income"].where(expected["id"].isin(own), extreme)),
        ).write_pages(folder)
        return folder / "regions/east.html"

    first, second = page(SECRET, 0), page(2 * SECRET, 1)
    assert holds(first.parent.parent / "report.html", SECRET)
    assert not holds(first, SECRET)
    assert first.read_text() == second.read_text()


def test_a_regional_legend_gives_the_range_of_its_own_places_in_its_own_classes(rich):
    data = page_data(rich.release / "regions/east.html")
    count = len(data["ids"])
    codes, values = data["layer:values"][:count], data["values"][:count]
    assert set(range(6)) <= set(codes)
    for code, label in enumerate(data["layers"]["values"]["legends"][0]["labels"]):
        members = values[codes == code]
        numbers = [int(text.replace(",", "")) for text in re.findall(r"[\d,]+", label)]
        assert numbers == (sorted({members.min(), members.max()}) if len(members) else [])


@pytest.mark.parametrize("language", ["en", "fr", "nl"])
def test_changes_of_strength_and_clusters_and_the_largest_revisions_are_told(rich, tmp_path, language):
    rows = [("value", "age", f"u00000{at}", f"Town {at}", "1", str(at)) for at in (9, 8, 7, 6)]
    rows[1] = ("value", "age", "u000008", "Town 8", "", "0")
    rows += [
        ("value_withdrawn", "income", "u000020", "Town 20", "", ""),
        ("strength", "age", "", "", "weak", "strong"),
        ("cluster", "age", "u000009", "Town 9", "none", "low-low"),
        ("cluster", "income", "u000004", "Town 4", "low-low", "none"),
        ("cluster", "income", "u000005", "Town 5", "low-low", "high-high"),
    ]
    changes = pd.DataFrame(rows, columns=["kind", "variable", "id", "name", "old", "new"]).assign(
        cause="", period=""
    )
    rich.report(
        {"language": language}, {"previous": "20270102T090032Z-31846923"}, changes=changes
    ).write_pages(tmp_path)
    text, east = (section_text(tmp_path / name, "summary") for name in ("report.html", "regions/east.html"))
    sentences = {
        "en": [
            "4 values were revised: “Mean age” in Town 9 (1 → 9)",
            "“Mean age” in Town 8 (now 0)",
            "One value is no longer given: “Income” in Town 20.",
            "One pattern changed in strength: “Mean age” (weakly clustered → strongly clustered).",
            "2 indicators changed: “Income” (one place joined a cluster and 2 places left a cluster) and",
        ],
        "fr": ["(regroupement faible → regroupement fort)", "2 territoires ont quitté un groupe"],
        "nl": ["(zwak geclusterd → sterk geclusterd)", "2 gebieden verlieten een cluster"],
    }
    assert [sentence for sentence in sentences[language] if sentence not in text] == []
    assert sentences[language][-1] not in east


def test_a_regional_page_holds_the_past_of_the_places_that_it_shows_and_of_no_other(rich, tmp_path):
    report = dated_report(rich)
    report.write_pages(tmp_path)
    data, series = page_data(tmp_path / "regions/east.html"), report.results.tables["series"]
    shown = series.loc[series["id"].isin(data["ids"]), "income"].dropna().round()
    assert WILD not in data["ids"]
    assert set(data["past:values:0:distinct"][: shown.nunique()]) == set(shown)
    assert np.isfinite(data["past:values:0:distinct"]).sum() == shown.nunique()
    income = data["past"]["indicators"][0]
    limits = re.findall(r"[\d,]+", " ".join(income["legends"]["values"]["labels"]))
    assert limits and {int(text.replace(",", "")) for text in limits} <= set(shown)
    assert [name for name, _ in income["regions"]] == ["East"]
    assert "“Income” rose by 72.8% from 2016 to 2022" in section_text(
        tmp_path / "regions/east.html", "summary"
    )


def test_a_region_gets_its_own_verdict_beside_the_national_one(rich, tmp_path):
    table = rich.report().results.tables["regional_verdicts"]
    assert set(table["region"]) == set(rich.project.table("units")["region"])
    own = table["region"].eq("East") & table["variable"].eq("income")
    changed = table.assign(strength=table["strength"].mask(own, "weak"))
    rich.report(regional_verdicts=changed).write_pages(tmp_path)
    page, both = tmp_path / "regions/east.html", "weakly clustered. On the whole map: strongly clustered."
    assert f"Within the region: {both}" in section_text(page, "summary")
    assert "Income Weakly clustered Strongly clustered" in section_text(page, "patterns")
    assert "differs from the whole map’s for “Income”" in section_text(page, "patterns")


def test_a_region_is_told_by_its_own_zones_and_its_rank(rich):
    zones, page = rich.project.table("regional_zones"), rich.release / "regions/east.html"
    text, data = section_text(page, "summary"), page_data(page)
    own = zones.query("region == 'East' and variable == 'income'")
    assert set(own["side"]) == {"high", "low"}
    for row in own.itertuples():
        assert f"{row.side.capitalize()} in {row.places} places around" in text
    assert "It has the highest figure of 3 regions." in text
    # The legend's first two classes are the zones.
    assert (data["layer:zones"][: len(data["ids"])] < 2).sum() == own["places"].sum()


def test_an_indicator_without_data_in_a_region_gets_no_map_verdict_or_count(rich, tmp_path):
    units = rich.report().results.tables["units"]
    report = rich.report(units=units.assign(income=units["income"].mask(units["region"] == "East")))
    report.write_pages(tmp_path)
    page, said = tmp_path / "regions/east.html", "This region has no data for “Income”."
    assert said in section_text(page, "summary") and "Income" not in section_text(page, "patterns").replace(
        said, ""
    )
    markup = page.read_text()
    assert '<option value="0" disabled>' in markup
    assert (
        re.search(r'<template id="indicator-0">.*?</h3>\s*<p>(.*?)</p>\s*</template>', markup, re.DOTALL)[1]
        == said
    )
    assert "disabled>" not in (tmp_path / "report.html").read_text().split("</select>")[0].split("<select")[1]


def test_the_value_of_a_similar_place_beyond_the_page_is_not_given(rich, tmp_path):
    pairs, shown = rich.project.table("similar"), page_data(rich.release / "regions/east.html")["ids"]
    far = pairs.loc[pairs["id"].isin(shown) & ~pairs["similar_id"].isin([*shown, np.nan, ""]), "id"].unique()
    gaps = pd.DataFrame({"id": far, "variable": "income", "order": 1, "similar_value": float(SECRET)})
    rich.report(similar_differences=gaps).write_pages(tmp_path)
    assert holds(tmp_path / "report.html", SECRET) and not holds(tmp_path / "regions/east.html", SECRET)


def test_headers_link_the_reports_both_ways(rich):
    def links(page):
        header = page.read_text().split("<header>")[1].split("</header>")[0]
        return {(page.parent / unquote(it)).resolve() for it in re.findall(r'href="(.*?)"', header)}

    national, pages = (rich.release / "report.html").resolve(), set(rich.release.resolve().glob("regions/*"))
    assert len(pages) == 3 and links(national) == pages
    assert all(links(page) == {national} for page in pages)

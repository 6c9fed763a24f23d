"""What a regional page may tell of other places, and what it says has changed."""

import re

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


def test_a_regional_legend_gives_the_range_of_its_own_places_in_each_national_class(rich):
    whole, data = (page_data(rich.release / name) for name in ("report.html", "regions/east.html"))
    count = len(data["ids"])
    codes, values = data["layer:values"][:count], data["values"][:count]
    national = whole["layer:values"][[whole["ids"].index(code) for code in data["ids"]]]
    for code, label in enumerate(data["layers"]["values"]["legends"][0]["labels"]):
        members = values[codes == code]
        numbers = [int(text.replace(",", "")) for text in re.findall(r"[\d,]+", label)]
        assert numbers == (sorted({members.min(), members.max()}) if len(members) else [])
        assert np.all(national[codes == code] == code)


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
    rich.report({"language": language}, {"previous": "R1"}, changes=changes).write_pages(tmp_path)
    text, east = (section_text(tmp_path / name, "summary") for name in ("report.html", "regions/east.html"))
    sentences = {
        "en": [
            "4 values were revised, the largest revisions first: “Mean age” in Town 9 (1 → 9)",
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

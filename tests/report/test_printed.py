"""`vicinal profile`, read back with poppler."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.reports import BROKEN, GAP, ISLAND, MARKUP, WILD, dated_report, pdf_text

import vicinal
from vicinal.driver.profiles import write_profiles
from vicinal.report.printed import PrintedProfiles
from vicinal.report.render.pdf import typeset_profiles

FORMAT_1 = Path(__file__).parents[1] / "release/format-1"
pytestmark = pytest.mark.filterwarnings("ignore:No font has")


def is_one_a4_page(path):
    about = subprocess.check_output(["pdfinfo", path], encoding="utf-8")
    return bool(re.search(r"^Pages: +1$", about, re.MULTILINE)) and "(A4)" in about


def printed(report, unit, folder):
    report.results.provenance.update(created="2027-01-02T09:00:00+00:00", release="an-id")
    page = PrintedProfiles(report.context, report.outline).page(unit)
    (folder / "page.pdf").write_bytes(*typeset_profiles(iter([page]), report.context.say))
    assert is_one_a4_page(folder / "page.pdf")
    return page, pdf_text(folder / "page.pdf")


def test_a_release_alone_gives_the_pages(rich, tmp_path):
    release = vicinal.open_release(shutil.copytree(rich.release, tmp_path / "copy"))
    paths = write_profiles(release, ["ecaussinnes", WILD, GAP, ISLAND, MARKUP], tmp_path / "out")
    assert sorted(paths) == sorted((tmp_path / "out").iterdir())
    assert paths[0].name == f"{WILD}-ecaussinnes.pdf"
    assert all(map(is_one_a4_page, paths))
    assert release.damaged_files() == []
    wild, gap, island, markup = map(pdf_text, paths)
    units, links = release.tables["units"].set_index("id"), release.tables["neighbours"]
    assert f"€{units.loc[WILD, 'income']:,.0f}" in wild
    for neighbour in units.loc[links.loc[links["id"] == WILD, "neighbour"]].itertuples():
        assert neighbour.name in wild
        assert f"{neighbour.income:,.0f}" in wild
    for words in ("Stands out", "1 of 143", "16 nearest", "Whole map", "Similar places"):
        assert words in wild
    assert release.provenance["release"] in wild
    assert "no figure in the source" in gap
    assert "no neighbour" in island
    assert "#panic() $x^2$ {0} *b* &amp;" in markup


def test_the_command_prints_every_place(tiny, tmp_path):
    command = [Path(sys.executable).with_name("vicinal"), "profile", tiny.release]
    subprocess.run([*command, "--all", "--output", tmp_path], check=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.pdf", "b.pdf", "c.pdf"]
    refused = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (refused.returncode, refused.stderr) == (
        2,
        "Error: Name one or more places, or else give --all.\n",
    )


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ("twin", r"(?s)2 places are called 'twin'(?=.*u000010  Twin, East)(?=.*u000011  Twin, East)"),
        ("Ecausines", f"Did you mean:\n  {WILD}  Écaussinnes"),
        ("Atlantis", r"No place has the code or name 'Atlantis'\. tables/units.csv"),
    ],
)
def test_a_doubtful_place_gets_the_candidates(rich, tmp_path, place, message):
    with pytest.raises(vicinal.InputError, match=message):
        write_profiles(vicinal.open_release(rich.release), [WILD, place], tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_nothing_is_written_into_a_release(rich):
    with pytest.raises(vicinal.InputError, match="lies in a release"):
        write_profiles(vicinal.open_release(rich.release), [WILD], rich.release / "figures/profiles")


def test_format_1_prints_what_it_has(tmp_path):
    text = pdf_text(*write_profiles(vicinal.open_release(FORMAT_1), ["Town 0"], tmp_path))
    for words in ("20,623", "20,646", "Town 1", "2 January 2027"):
        assert words in text
    assert "Similar places" not in text


@pytest.mark.parametrize("language", ["en", "fr", "nl"])
def test_a_series_has_margins_and_parts_at_its_break(rich, tmp_path, language):
    report = dated_report(rich, language=language)
    page, text = printed(report, report.results.ids.get_loc(BROKEN), tmp_path)
    income = next(row for row in page["values"]["rows"] if row["cells"][0][0] == "Income")
    assert [len(points) for _, points in income["lines"]] == [4, 4, 2, 2]
    assert "± 22" in text
    assert "2016" in text


def test_of_many_indicators_the_most_telling_fit_one_page(rich, tmp_path):
    tables = rich.report().results.tables
    units, variables = tables["units"], tables["variables"]
    names = [f"v{number}" for number in range(245)]
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(len(units), 245)), columns=names)
    values.iloc[20] = values.median()
    values.loc[20, "v200"] = 9
    more = variables.iloc[[0] * 245].assign(
        variable=names, label=[f"{it} " + "a very long label " * 9 for it in names], position=range(6, 251)
    )
    report = rich.report(
        chapters=[], units=units.join(values), variables=pd.concat([variables, more], ignore_index=True)
    )
    page, text = printed(report, 20, tmp_path)
    assert "shows 16 of the 250 indicators" in text
    assert any(row["cells"][0][0].startswith("v200 ") for row in page["values"]["rows"])
    # The last thing on the page.
    assert text.count("v200") == 2

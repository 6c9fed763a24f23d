"""The page against the published tables and the truth planted in the study."""

import re

import numpy as np
import pandas as pd
import pytest
from support.reports import GAP, WILD, WILD_NAME, section_text, under

from vicinal.report import areas
from vicinal.report.document import Table, figures_in

JARGON = re.compile(
    r"moran|p-value|q-value|eigen|permutation|kriging|outlier|autocorrel|mahalanobis|queen|rook", re.I
)


def standing_out(report):
    return under(report, "Places that stand out")


def rows_under(blocks, title):
    table = next(
        b for b in blocks if isinstance(b, Table) and title in [column.title for column in b.columns]
    )
    return [dict(zip([column.title for column in table.columns], row, strict=True)) for row in table.rows]


def written(report, folder, key):
    report.write_pages(folder)
    return section_text(folder / "report.html", key)


@pytest.mark.parametrize("name", ["rich", "noise", "tiny"])
@pytest.mark.parametrize("language", ["en", "fr", "nl"])
def test_page_one_has_its_maps_and_no_jargon_or_raw_value(name, language, request, tmp_path):
    report = request.getfixturevalue(name).report({"language": language})
    assert len(report.context.main) <= len(figures_in(report.on_page().summary.blocks)) <= 4
    assert not JARGON.search(written(report, tmp_path, "summary"))
    for key in ("summary", "explore", "places", "correlations", "data-audit", "methods"):
        assert not re.search(
            r"\bnan\b|\binf\b|\{[a-z_]+\}|too_few|not_tested", section_text(tmp_path / "report.html", key)
        )


def test_the_wrong_cell_leads_page_one_in_the_users_units(rich):
    units, outliers = rich.project.table("units").set_index("id"), rich.project.table("outliers")
    expected = outliers.query("method == 'conditional'").set_index("id").loc[WILD, "driver_expected"]
    income = units.loc[WILD, "income"]
    top = rows_under(standing_out(rich.report()), "Most unusual indicator")
    assert [cell.text for cell in top[0].values()] == [
        "1",
        WILD_NAME,
        f"{units.loc[WILD, 'population']:,.0f}",
        "Income",
        f"€{income:,.0f}",
        f"€{expected:,.0f}",
    ]
    ranked = outliers.query("method == 'conditional' and status == 'outlier'").nsmallest(5, "rank")
    assert [row["Place"].place for row in top] == ranked["id"].tolist()


def test_a_ratio_that_makes_a_place_stand_out_is_named(rich, tmp_path):
    results = rich.report().results
    outliers = results.tables["outliers"]
    other = next(name for name in results.tables["expected"].columns[1:] if name != "income")
    report = rich.report(outliers=outliers.assign(ratio_to=outliers["id"].map({WILD: other}).fillna("")))
    text, label = written(report, tmp_path, "summary"), results.indicators[other].label
    assert f"the ratio of “Income” to “{label}”" in text
    assert text.count(f"in its ratio to “{label}”") == 1


def test_with_no_outlier_there_is_no_table_and_no_name(rich):
    outliers = rich.report().results.tables["outliers"].astype({"status": "str"})
    outliers = outliers.replace({"status": {"outlier": "unusual"}})
    [only] = standing_out(rich.report(outliers=outliers))
    assert only.lead == "No place stands out beyond doubt."
    assert WILD_NAME not in only.text


def test_verdicts_lead_with_strength_and_name_the_place_that_misleads(rich):
    [blocks] = [it.blocks for it in rich.report().on_page().sections if it.key == "patterns"]
    rows = {row["Indicator"].text: row for row in rows_under(blocks, "Verdict")}
    assert rows["Income"]["Verdict"].text == rows["Mean age"]["Verdict"].text == "Strongly clustered"
    assert rows["Mean age"]["Places to overturn it"].text.startswith("at most ")
    assert (rows["flat"]["Verdict"].text, rows["flat"]["Verdict"].note) == (
        "Not tested",
        "the values do not vary",
    )
    assert "mostly chance" in rows["deaths"]["Verdict"].note
    assert re.search(
        f"“Income”, (the usual .* by|extreme values in) {WILD_NAME}",
        blocks[1].text,
    )


def test_a_failing_rule_and_disagreeing_tests_are_said(rich, tmp_path):
    verdicts = rich.report().results.tables["verdicts"].copy()
    changed = {
        "holds_under_rules": False,
        "failing_rules": "knn6",
        "tests_agree": False,
        "disagreement": "extreme_places",
    }
    verdicts.loc[verdicts["variable"] == "income", list(changed)] = list(changed.values())
    report = rich.report(verdicts=verdicts)
    assert re.search(
        f"Income Strongly clustered Disagree because of {WILD_NAME} Fails under 1 of",
        written(report, tmp_path, "patterns"),
    )
    assert "it depends on which places count as neighbours" in section_text(
        tmp_path / "report.html", "summary"
    )
    assert "The verdict changes with these neighbours: the 6 nearest places" in section_text(
        tmp_path / "report.html", "explore"
    )


def test_coverage_says_what_was_left_out(rich):
    text = section_text(rich.release / "report.html", "summary")
    for sentence in (
        "The data describe 2024.",
        "143 of 144",
        f"One place was not tested (values are missing): Town {int(GAP[1:])}.",
        "One place has no neighbour and is left out of the tests for clustering: Town 143.",
        "(the values do not vary): “flat”.",
        "The data also cover one code that is not on the map; it is not used.",
    ):
        assert sentence in text
    assert "Not tested" in (rich.release / "figures/unusual-places.svg").read_text()
    assert "nowhere" in section_text(rich.release / "report.html", "data-audit")


@pytest.mark.parametrize(("share", "said"), [(0.1, True), (0.9, False)])
def test_a_lead_case_that_rests_on_several_indicators_says_so(rich, share, said):
    outliers = rich.report().results.tables["outliers"].assign(driver_share=share)
    assert ("the combination" in standing_out(rich.report(outliers=outliers))[0].text) == said


def test_nothing_standing_out_is_a_finding(noise):
    assert standing_out(noise.report())[0].lead.startswith("No place stands out")
    assert "No indicator is shown to cluster" in section_text(noise.release / "report.html", "patterns")


def test_what_could_not_be_tested_is_never_called_ordinary(tiny):
    text = section_text(tiny.release / "report.html", "summary")
    assert "Places could not be compared with their surroundings" in text
    assert "Whether neighbours are alike could not be tested" in text
    assert not re.search("No place stands out|firm|No value looks like", text)


def test_columns_that_only_measure_size_stay_off_page_one(rich, tmp_path):
    variables = rich.report().results.tables["variables"].copy()
    variables["size_only"] = variables["variable"] == "flat"
    text = written(rich.report(variables=variables), tmp_path, "summary")
    assert "flat" not in text
    assert "One indicator only measures how large a place is" in text
    assert "flat" in section_text(tmp_path / "report.html", "explore")


def test_noise_is_told_in_single_sentences(rich):
    rows = (
        rich.project.table("noise").query("variable == 'deaths'").drop_duplicates("check").set_index("check")
    )
    text = section_text(rich.release / "report.html", "explore")
    assert f"{rows.loc['too_small_total', 'value']:.0f} of 143 places expect too few events" in text
    assert f"{round(100 * rows.loc['chance_share', 'high'])}% of the variation between places" in text


def test_detector_agreement_counts_the_published_flags(rich):
    flagged = rich.project.table("outliers").query("status == 'outlier'")
    ours = set(flagged.query("method == 'conditional'")["id"])
    chen = set(flagged.query("method == 'chen'")["id"])
    [table] = rich.report().on_page().sections[0].blocks[2].columns[1]
    row = next(row for row in table.rows if row[0].text == "Chen")
    assert [cell.text for cell in row[1:4]] == ["143", str(len(chen)), str(len(chen & ours))]


@pytest.mark.parametrize(
    ("little", "words"),
    [(True, "changes little: no correlation moves by more than 0.04"), (False, "matters")],
)
def test_cleaning_and_screening_are_put_plainly(rich, little, words, tmp_path):
    about = (
        rich.report()
        .results.tables["covariance_summary"]
        .assign(changes_little=little, largest_change=0.031, screened_population_share=0.25)
    )
    effects = pd.DataFrame(
        [{"variable": "age", "other": "income", "screened": 0.5, "unscreened": 0.1, "change": 0.4}]
    )
    text = written(rich.report(covariance_summary=about, screen_effects=effects), tmp_path, "correlations")
    assert f"Cleaning them of noise {words}" in text
    assert WILD_NAME in text
    assert "That is 25% of the population." in text
    assert "Mean age Income 0.50 0.10" in text


def test_drays_negative_part_is_about_unlike_neighbours(noise):
    page = (noise.release / "report.html").read_text()
    assert "to show unlike neighbours" in page
    assert "the negative part for unlike ones" in page


def test_methods_follow_the_settings_really_used(rich, noise):
    usual, other = (section_text(run.release / "report.html", "methods") for run in (rich, noise))
    for words in (
        "queen contiguity",
        "at most 6% of the time",
        "up to 999 shuffles",
        "Geary",
        "at least 0.5 from its value under chance, moderate from 0.25, weak from 0.1,",
        "below 0.01, or below 0.002 for one cell",
        "Chen",
        "empirical Bayes",
    ):
        assert words in usual
    for words in (
        "the 4 places nearest",
        "at most 1.2% of the time",
        "Holm’s",
        "Dray, S.",
        "they redo the shuffles",
        "Ledoit and Péché",
        "no population",
    ):
        assert words in other
    assert "Dray" not in usual
    assert not re.search("queen contiguity|Geary|Chen|empirical Bayes|A screen", other)
    assert rich.release.name.partition("-")[2] in usual


def test_what_changed_is_on_page_one_and_regions_get_their_share(rich, tmp_path):
    assert "What changed" not in section_text(rich.release / "report.html", "summary")
    rows = [
        ("input", "", "", "table.csv", "aa", "bb", "data"),
        ("value", "age", WILD, WILD_NAME, "40.001", "40.002", "data"),
        ("value", "income", "u000020", "Town 20", "", "5.0", "data"),
        ("outlier_added", "income", WILD, WILD_NAME, "ordinary", "outlier", "data+settings"),
        ("place_removed", "", "old", "Oldtown", "", "", "boundaries"),
        ("variable_removed", "gone", "", "", "", "", ""),
        ("verdict", "age", "", "", "no_evidence", "clustered", "software"),
    ]
    changes = pd.DataFrame(rows, columns=["kind", "variable", "id", "name", "old", "new", "cause"]).assign(
        period=""
    )
    text = written(
        rich.report(provenance={"previous": "20270102T090032Z-31846923"}, changes=changes),
        tmp_path,
        "summary",
    )
    for words in (
        f"2 values were revised: “Mean age” in {WILD_NAME} (40.001 → 40.002) and ",
        "“Income” in Town 20 (– → €5).",
        f"One place now stands out: {WILD_NAME}. This follows changes in the data and the settings.",
        "One place is gone: Oldtown.",
        "One indicator is gone: “gone”.",
        "“Mean age” (no evidence → clustered). This follows changes in the software.",
        "Changed files: table.csv. Compared with the release of 2 January 2027",
    ):
        assert words in text
    assert "One value was revised: “Income” in Town 20" in section_text(
        tmp_path / "regions/east.html", "summary"
    )
    same = rich.report(provenance={"previous": "20270102T090032Z-31846923"}, changes=changes[:0])
    assert "No value, unusual place or verdict has changed." in written(same, tmp_path, "summary")


def test_places_that_share_a_name_are_told_apart(rich):
    assert rich.report().results.names[np.array([9, 10, 11])].tolist() == [
        "Town 9",
        "Twin (u000010)",
        "Twin (u000011)",
    ]


def with_verdict(run, **changed):
    verdicts = run.report().results.tables["verdicts"].copy()
    verdicts.loc[verdicts["variable"] == "income", list(changed)] = list(changed.values())
    return verdicts


def test_a_cell_that_blinds_the_classic_test_is_a_value_to_check(rich, tmp_path):
    tables = rich.report().results.tables
    report = rich.report(
        verdicts=with_verdict(rich, tests_agree=False, disagreement="extreme_places"),
        culprits=tables["culprits"]
        .query("variable == 'income' and id == @WILD")[:1]
        .assign(neighbours_value=24.0),
        units=tables["units"].assign(income=lambda it: it["income"].mask(it["id"] == WILD, 3698.0)),
        outliers=tables["outliers"].assign(likely_error=False),
    )
    checks = written(report, tmp_path, "summary").partition("Values to check")[2]
    assert f"“Income” in {WILD_NAME} (€3,698, against €24 among its neighbours)" in checks
    assert "misleads" in section_text(tmp_path / "regions/ile-de-l-ouest.html", "summary")
    assert "misleads" not in section_text(tmp_path / "regions/east.html", "summary")


def test_places_that_only_distort_the_usual_measure_are_named_but_are_no_errors(rich, tmp_path):
    report = rich.report(verdicts=with_verdict(rich, tests_agree=True, disagreement="strength"))
    text = written(report, tmp_path, "patterns")
    assert f"“Income”, extreme values in {WILD_NAME} distort the usual measure" in text
    assert "misleads" not in section_text(tmp_path / "report.html", "summary")


def test_codes_outside_a_selected_part_do_not_alarm_and_count_once(rich, tmp_path):
    results = rich.report().results
    join = pd.concat(
        [results.tables["join"], results.tables["join"].assign(table="second.csv")], ignore_index=True
    )
    report = rich.report(
        {"boundaries": results.study["boundaries"] | {"where": {"area": ["East"]}}}, join=join
    )
    assert "selects part of a larger map. Data for one code outside" in written(report, tmp_path, "summary")


@pytest.mark.parametrize(("limit", "pages"), [(3, 3), (2, 0)])
def test_too_many_regions_get_no_pages_and_page_one_says_so(rich, limit, pages, tmp_path, monkeypatch):
    monkeypatch.setattr(areas, "MOST_REGIONS", limit)
    text = written(rich.report(), tmp_path, "summary")
    assert len(list((tmp_path / "regions").iterdir())) == pages
    assert ("the study has 3 regions, and the limit is 2." in text) == (not pages)
    assert ('href="regions/' in (tmp_path / "report.html").read_text()) == bool(pages)


def test_a_name_without_a_label_reads_as_words(rich):
    tables = rich.report().results.tables
    renamed = {
        name: table.rename(columns={"income": "mean_pay"})
        .astype(dict.fromkeys(table.select_dtypes("category"), "str"))
        .replace({"income": "mean_pay"})
        for name, table in tables.items()
    }
    renamed["variables"] = renamed["variables"].assign(label="")
    blocks = standing_out(rich.report(**renamed))
    assert "“mean pay”" in blocks[0].text
    assert rows_under(blocks, "Neighbours suggest")[0]["Most unusual indicator"].text == "mean pay"


def test_hot_spots_and_the_crosscheck_are_counted(rich):
    spots = rich.project.table("hot_spots").query("variable == 'age'")["rank_spot"].value_counts()
    checks, page = len(rich.project.table("crosscheck")), rich.release / "report.html"
    assert f"Hot spots (Gi*): {spots['hot']}; cold spots: {spots['cold']}." in section_text(page, "explore")
    assert f"{checks} of {checks} figures agree" in section_text(page, "data-audit")


def test_worst_cases_of_both_goals_are_told_apart(rich):
    cases = rich.project.table("worst_case").query("variable == 'age' and test == 'mm'").set_index("goal")
    table = rich.report().on_page().indicators[1].blocks[-1]
    row = next(row for row in table.rows if row[0].text == "MM slope")
    assert (row[0].note, row[-1].order) == ("to hide a pattern", cases.loc["accept", "units"])
    assert f"MM slope (at most {cases.loc['reject', 'units']:.0f})" in table.note

"""Page one says first whether the data can be trusted."""

import numpy as np
import pandas as pd
import pytest
from support.reports import WILD_NAME, section_text

from vicinal.analyses.suspects.chapter import SuspectsChapter
from vicinal.analyses.suspects.tables import SUSPECTS
from vicinal.data.codes import Fault
from vicinal.data.input_tables import BROKEN_RULES, DECISIONS
from vicinal.report.chapter import CellNote, ordered


def suspect(number, kind="decimal_slip", probability=0.95, decision="", group="", variable="income"):
    return f"u{number:06}", "", variable, kind, group, 2_000.0, 21_000.0, 20_000.0, probability, 0.1, decision


def summary(rich, folder, *rows, **tables):
    rich.report(suspects=pd.DataFrame(rows, columns=SUSPECTS.names), **tables).write_pages(folder)
    return section_text(folder / "report.html", "summary")


def test_a_tenfold_value_opens_the_national_report_and_that_of_its_region(rich):
    pages = {path.stem: section_text(path, "summary") for path in rich.release.glob("**/*.html")}
    told = [name for name, text in pages.items() if text.startswith("The data contain 1 probable error")]
    assert len(told) == 2
    assert "report" in told
    for name, text in pages.items():
        opening = text.partition("Where values are high")[0]
        assert (f"{WILD_NAME} has €" in opening and "decimal point" in opening) == (name in told)
        assert opening.startswith("No probable error") == (name not in told)


def test_a_block_counts_once_and_decided_or_doubtful_suspects_not_at_all(rich, tmp_path):
    block = [suspect(number, "wrong_unit", group="West") for number in range(20, 26)]
    others = suspect(30, decision="confirm"), suspect(31, probability=0.6), suspect(32, variable="population")
    opening, _, rest = summary(rich, tmp_path, *block, *others).partition("Where values are high")
    assert opening.startswith(
        "The data contain 2 probable errors. 6 places (Town 20, Town 21, Town 22 and 3 more)"
    )
    assert "Town 32 has 2,000 for “Population”, where about 21,000 was expected." in opening
    checks = rest.partition("Values to check")[2]
    assert "with 5 other places" in checks
    assert "Town 31" not in checks
    assert "Town 31" in section_text(tmp_path / "report.html", "suspects")
    assert "Town 30" not in checks


def test_a_broken_rule_is_an_error_until_it_is_confirmed(rich, tmp_path):
    broken = pd.DataFrame([("u000020", "", "income >= 5000", 2e3, 5e3, "income")], columns=BROKEN_RULES.names)
    text = summary(rich, tmp_path / "open", suspect(20, "broken_rule", 1.0), broken_rules=broken)
    assert "Town 20 has €2,000 for “Income”, which breaks the rule “income >= 5000”." in text
    text = summary(rich, tmp_path / "done", suspect(20, "broken_rule", 1.0, "confirm"), broken_rules=broken)
    assert text.startswith("No probable error")
    assert "5000" not in text


def test_corrections_are_listed_and_marked_in_profiles(rich, tmp_path):
    rows = [
        ("u000020", "", "income", 2e3, "correct", 2e4, "Asked <them>"),
        ("u000021", "", "pay", 9.0, "remove", np.nan, ""),
    ]
    report = rich.report(decisions=pd.DataFrame(rows, columns=DECISIONS.names))
    report.write_pages(tmp_path)
    assert "corrected or removed 2 figures" in section_text(tmp_path / "report.html", "summary")
    assert "Town 20 Income €2,000 €20,000 Corrected Asked <them>" in section_text(
        tmp_path / "report.html", "suspects"
    )
    notes = [it for it in ordered(report.context[SuspectsChapter].profile()) if isinstance(it, CellNote)]
    marked = {it.text: np.argwhere(it.where).tolist() for it in notes}
    assert marked["corrected by a reviewer"] == [[0, 20]]
    assert marked["probably wrong"] == [[0, 65]]


@pytest.mark.parametrize("language", ["en", "fr", "nl"])
def test_every_fault_has_its_words(language):
    messages = SuspectsChapter.catalogue(language)
    assert all(f"suspects.kind.{it}" in messages for it in Fault)
    assert {it for it in Fault if f"suspects.fault.{it}" not in messages} == {Fault.BROKEN_RULE}

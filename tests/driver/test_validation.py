"""The workbook of `vicinal validate`, and what becomes of the decisions in it."""

import openpyxl
import pandas as pd
import pytest
from support.deliveries import delivery, lines_in, review, spoilt, write_delivery

from vicinal.driver.previews import load
from vicinal.driver.validation.command import validate
from vicinal.errors import InputError
from vicinal.release.folders import OutputFolder

CLEAN = delivery(1)
SLIP, OTHER = CLEAN.index[[7, 130]]


@pytest.fixture
def project(tmp_path):
    table = CLEAN.copy()
    table.loc[[SLIP, OTHER], "income"] /= 10
    return write_delivery(tmp_path, table)


def validated(project):
    return validate(project.study, OutputFolder(project.output))


def workbook(project):
    return project.output / "suspects.xlsx"


def only(place, **typed):
    return lambda line: typed if line["id"] == place else None


def test_it_writes_only_a_workbook_in_which_text_stays_text(project):
    assert not validated(project).is_clear
    assert [path.name for path in project.output.iterdir()] == ["suspects.xlsx"]
    line = lines_in(workbook(project)).set_index("id").loc[SLIP]
    assert (line["name"], line["suggested_value"]) == (f"=Town {SLIP}", CLEAN.loc[SLIP, "income"])
    assert pd.isna(line["decision"])
    sheet = openpyxl.load_workbook(workbook(project)).active
    assert "f" not in {cell.data_type for row in sheet for cell in row}
    assert sheet.data_validations.dataValidation[0].formula1 == '"confirm,correct,remove"'


def test_decisions_and_notes_outlast_a_new_delivery_although_the_study_does_not_name_them(project):
    project.edit(lambda study: study.pop("reviewed"))
    validated(project)
    review(workbook(project), only(SLIP, decision="Confirm", note="=1+1 asked"))
    review(workbook(project), only(OTHER, note="ask Ann"))
    book = openpyxl.load_workbook(workbook(project))
    book.active["N2"].data_type = book.active["N3"].data_type = "s"
    book.create_sheet("Calls").append(["Monday", 3])
    book.save(workbook(project))
    CLEAN.assign(rent=CLEAN["rent"].mask(CLEAN.index == SLIP, 0)).to_csv(project.folder / "table.csv")
    assert "not applied yet: 1. Name it under `reviewed`" in validated(project).text
    lines = lines_in(workbook(project))
    assert lines["variable"].tolist() == ["rent", "income", "income"]
    assert set(lines["note"].dropna()) == {"=1+1 asked", "ask Ann"}
    assert lines["decision"].dropna().tolist() == ["Confirm"]
    assert list(openpyxl.load_workbook(workbook(project))["Calls"].values) == [("Monday", 3)]


def test_the_replaced_workbook_is_kept_with_its_comments(project):
    validated(project)
    book = openpyxl.load_workbook(workbook(project))
    book.active["F2"].comment = openpyxl.comments.Comment("asked twice", "")
    book.save(workbook(project))
    CLEAN.to_csv(project.folder / "table.csv")
    text = validated(project).text
    (copy,) = (project.output / "replaced").iterdir()
    assert str(copy) in text
    assert openpyxl.load_workbook(copy).active["F2"].comment.text == "asked twice"


def test_an_unreadable_workbook_is_left_as_it_is(project):
    project.edit(lambda study: study.pop("reviewed"))
    validated(project)
    workbook(project).write_bytes(damaged := workbook(project).read_bytes()[:-200])
    with pytest.raises(InputError, match="left as it is"):
        validated(project)
    assert workbook(project).read_bytes() == damaged


def test_a_lapsed_decision_is_kept_and_the_new_value_is_open(project):
    validated(project)
    review(workbook(project), lambda line: {"decision": "confirm"})
    assert validated(project).is_clear
    table = pd.read_csv(project.folder / "table.csv", dtype={"code": str}, index_col="code")
    table.loc[SLIP, "income"] += 1
    table.to_csv(project.folder / "table.csv")
    found = validated(project)
    assert not found.is_clear and "lapsed, and not applied (1)" in found.text
    new, old = lines_in(workbook(project)).query("id == @SLIP").itertuples()
    assert pd.isna(new.decision) and old.decision == "confirm" and old.status.startswith("lapsed")


def test_a_copy_can_be_saved_over_round_after_round(project):
    copy = project.folder / "mine.xlsx"
    project.edit(lambda study: study.update(reviewed=copy.name))
    validated(project)
    for place, decision in [(SLIP, "confirm"), (OTHER, "remove"), (SLIP, "correct")]:
        review(workbook(project), only(place, decision=decision), copy)
        assert "not applied yet" not in validated(project).text
    assert dict(load(project.study).decisions[["id", "decision"]].to_numpy()) == {
        SLIP: "correct",
        OTHER: "remove",
    }
    review(workbook(project), only(OTHER, decision="confirm"))
    assert "not applied yet: 1. Save it as mine.xlsx" in validated(project).text
    assert sorted(lines_in(workbook(project))["decision"]) == ["confirm", "correct"]


def test_blocks_are_mended_from_a_csv_with_rounded_numbers_and_no_leading_zeros(tmp_path):
    table, faults = spoilt(CLEAN, CLEAN)
    project = write_delivery(tmp_path, table)
    project.edit(lambda study: study.update(reviewed="mine.csv"))
    validated(project)
    blocks = [*faults["unit"], *faults["rows"]]
    review(workbook(project), lambda line: {"decision": "correct"} if line["id"] in blocks else None)
    lines = lines_in(workbook(project)).astype({"id": int})
    lines.to_csv(tmp_path / "mine.csv", sep=";", decimal=",", float_format="%.1f", index=False)
    mended = load(project.study).table().loc[blocks, ["population", "income", "rent"]]
    assert mended.to_numpy() == pytest.approx(CLEAN.loc[blocks, ["residents", "income", "rent"]].to_numpy())


def test_exchanged_source_columns_are_one_finding_that_puts_them_back(tmp_path):
    table = delivery(1)
    place = table.index[150]
    table["poor"] //= 8
    right = table.loc[place, ["seniors", "poor"]].to_dict()
    table.loc[place, ["poor", "seniors"]] = list(right.values())
    project = write_delivery(tmp_path, table)
    project.edit(lambda study: study["variables"].update(poverty={"formula": "poor / (poor + seniors)"}))
    validated(project)
    lines = lines_in(workbook(project)).query("id == @place")
    assert lines["folded"].tolist() == [False, True]
    assert lines["kind"].iloc[0] == "exchanged_columns"
    assert dict(zip(lines["variable"], lines["suggested_value"], strict=True)) == right


def test_a_correction_beyond_its_range_stays_open(project):
    project.edit(lambda study: study["variables"]["income"].update(range={"max": 99_000}))
    validated(project)
    review(workbook(project), lambda line: {"decision": "correct", "new_value": 200_000})
    assert not validated(project).is_clear


def test_a_correction_that_breaks_a_rule_stays_open(tmp_path):
    project = write_delivery(tmp_path, CLEAN.assign(men=CLEAN["men"].mask(CLEAN.index == SLIP, 1)))
    assert not validated(project).is_clear
    review(workbook(project), only(SLIP, decision="correct", new_value=CLEAN.loc[SLIP, "men"] + 50))
    assert not validated(project).is_clear
    assert len(lines_in(workbook(project))) == 1
    review(workbook(project), only(SLIP, new_value=CLEAN.loc[SLIP, "men"]))
    assert validated(project).is_clear


def test_an_error_in_an_earlier_period_is_found_in_a_first_delivery(tmp_path):
    years = {2021 + at: delivery(at) for at in range(3)}
    years[2022].loc[SLIP, "income"] *= 10
    project = write_delivery(tmp_path, CLEAN)
    pd.concat(frame.assign(year=year) for year, frame in years.items()).to_csv(tmp_path / "table.csv")
    project.edit(lambda study: study["tables"][0].update(period="year"))
    assert not validated(project).is_clear
    assert lines_in(workbook(project))[["id", "period"]].astype(str).to_numpy().tolist() == [[SLIP, "2022"]]
    review(workbook(project), only(SLIP, decision="correct"))
    assert validated(project).is_clear
    mended = load(project.study).earlier[1].values.loc[SLIP, "income"]
    assert mended == pytest.approx(delivery(1).loc[SLIP, "income"])

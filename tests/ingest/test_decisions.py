"""What a file of decisions does to a study's figures."""

import numpy as np
import openpyxl
import pytest
from odf import opendocument, table, text
from support.ingest import Files, squares

from vicinal.errors import InputError
from vicinal.ingest.check import check_study
from vicinal.ingest.review.lines import read_review

HEADER = "id,period,variable,value,decision,new_value,note\n"
TABLE = """code,residents,men,women,poor,moe,income,area
01001,1000,490,510,100,10,21234.567,10
01002,2000,980,1020,240,20,2250.25,20
01003,30000,1480,1520,330,30,23000.5,30
"""
STUDY = """
boundaries: {source: m.gpkg, id: code}
tables: [{source: t.csv, id: code}]
population: residents
variables:
  poverty: {count: poor, per: residents, scale: 100, margin: moe, model: share}
  adults: {count: men + women, per: residents, model: events}
  density: {value: residents, per: area}
  income: {value: income}
  twice: {formula: 2 * poverty}
rules: [men + women == residents]
reviewed: r.csv
"""


@pytest.fixture
def reviewed(tmp_path):
    files = Files(tmp_path)
    files.write(squares(), "m.gpkg")

    def formed(rows, header=HEADER, table=TABLE, study=STUDY):
        files.write(table)
        files.write(header + rows, "r.csv")
        return files.run(study)[2]

    formed.files = files
    return formed


@pytest.mark.parametrize("name", ["population", "residents", "RESIDENTS"])
def test_a_corrected_population_forms_rates_margins_and_rules_again(reviewed, name):
    assert reviewed("").broken["id"].tolist() == ["01003"]
    formed = reviewed(f"01003,,{name},30000,correct,3000,a zero too many\n")
    clean = reviewed("", table=TABLE.replace("30000", "3000"))
    for part in ("values", "counts", "bases", "errors", "population"):
        assert getattr(formed.dataset, part).equals(getattr(clean.dataset, part))
    assert formed.broken.empty
    assert formed.dataset.decisions.to_numpy().tolist() == [
        ["01003", "", "population", 30000, "correct", 3000, "a zero too many"]
    ]


def test_a_corrected_rate_keeps_its_count_and_base_consistent(reviewed):
    dataset = reviewed("01002,,poverty,12,correct,10.5,\n01002,,adults,1,correct,0.8,\n").dataset
    assert dataset.values.loc["01002", ["poverty", "twice", "adults"]].tolist() == pytest.approx(
        [10.5, 21, 0.8]
    )
    assert dataset.counts.loc["01002"].tolist() == [210, 1600]
    assert dataset.bases.loc["01002"].tolist() == [2000, 2000]


def test_a_corrected_density_leaves_the_population_alone(reviewed):
    dataset = reviewed("01003,,density,1000,correct,100,\n").dataset
    assert (dataset.values.loc["01003", "density"], dataset.population["01003"]) == (100, 30000)


@pytest.mark.parametrize("shown", [1.1, 11])
def test_a_rate_is_reviewed_before_or_after_its_base_is_corrected(reviewed, shown):
    dataset = reviewed(f"01003,,poverty,{shown},correct,12,\n01003,,population,30000,correct,3000,\n").dataset
    assert dataset.counts.loc["01003", "poverty"] == 360


def test_a_correction_does_not_change_the_rounding_that_rules_allow_for(reviewed):
    table = TABLE.replace("490,", "491,")
    assert reviewed("01002,,men,980,correct,980.123,\n", table=table).broken["id"].tolist() == ["01003"]


def test_a_removed_value_is_missing(reviewed):
    dataset = reviewed("01002,,income,2250.25,remove,,\n01001,,poor,100,remove,,\n").dataset
    assert np.isnan([dataset.values.loc["01002", "income"], dataset.values.loc["01001", "poverty"]]).all()
    assert dataset.values.isna().sum().sum() == 3


def test_a_confirmed_value_settles_the_rules_that_it_breaks_and_no_others(reviewed):
    assert reviewed("01003,,population,30000,confirm,,\n").broken.empty
    assert len(reviewed("01003,,poverty,1.1,confirm,,\n").broken) == 1


def test_confirming_a_count_confirms_its_rate(reviewed):
    decisions = reviewed("01002,,poor,240,confirm,,\n").dataset.decisions
    assert set(decisions["variable"]) == {"poor", "poverty", "twice"}


@pytest.mark.parametrize("now", ["2250.26", "22502.5", ""])
def test_a_decision_lapses_when_its_source_value_changes(reviewed, now):
    formed = reviewed("01002,,income,2250.25,correct,99,\n", table=TABLE.replace("2250.25", now))
    assert formed.dataset.values.loc["01002", "income"] == pytest.approx(float(now or "nan"), nan_ok=True)
    assert formed.dataset.decisions.empty
    text = check_study(reviewed.files.study(STUDY), reviewed.files.locate)
    assert f"r.csv, row 2: 'income' of 01002: was 2250.25, is {now or 'empty'}" in text


def test_a_block_holds_for_the_values_that_were_reviewed(reviewed):
    header = "id,variable,value,group,suggested_value,decision\n"
    rows = "01001,area,10,west,1,correct\n01002,area,20,west,2,\n01003,area,33,west,3,\n"
    formed = reviewed(rows, header)
    assert formed.dataset.values["density"].tolist() == [1000, 1000, 1000]
    assert [line["id"] for line, _ in formed.lapsed] == ["01003"]


@pytest.mark.parametrize(
    "text",
    [
        "ID;Variable;Value;Decision;New value\n;;;;\n1001;Income;21234,57; Correct ;2123,5\n"
        "1002;income;1;;\n",
        "May\n\nid\tvariable\tvalue\tdecision\tnew_value\n1001.0\tincome\t21,235\tCORRECT\t2,123.50\n",
        "id,variable,value,decision,suggested_value,exact\n"
        "1001,income,2E+04,correct,2124,21234.567||2123.5\n",
    ],
)
def test_the_file_is_read_as_spreadsheets_save_it(reviewed, text):
    assert reviewed(text, "").dataset.values["income"].tolist() == [2123.5, 2250.25, 23000.5]


def test_a_table_without_dates_is_corrected_for_every_period(reviewed):
    reviewed.files.write(
        "code,year,jobs\n" + "".join(f"0100{i},{y},30\n" for i in "123" for y in (2020, 2021)), "j.csv"
    )
    study = STUDY.replace("id: code}]", "id: code}, {source: j.csv, id: code, period: year}]")
    study = study.replace("  twice:", "  jobs: {value: jobs}\n  twice:")
    rows = "01003,2020,population,30000,correct,3000,\n01003,2020,jobs,30,correct,3,\n"
    rows += "01003,2010,jobs,1,remove,,\n"
    formed = reviewed(rows, study=study)
    periods = (*formed.dataset.earlier, formed.dataset)
    assert [(it.population["01003"], it.values.loc["01003", "jobs"]) for it in periods] == [
        (3000, 3),
        (3000, 30),
    ]
    assert len(formed.lapsed) == 1


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("01002,,income,2250.25,corect,1,", "Did you mean 'correct'"),
        ("01002,,incom,2250.25,confirm,,", "Did you mean 'income'"),
        ("09999,,income,2250.25,confirm,,", "no place has the code '09999'"),
        (",,income,2250.25,confirm,,", "`id` is empty"),
        ("01002,2020,income,2250.25,confirm,,", "the study has no dates"),
        ("01002,soon,income,2250.25,confirm,,", "'soon' is no period"),
        ("01002,,income,2250.25,correct,,", "Fill in `new_value`"),
        ("01002,,income,2250.25,correct,ten,", "'ten', which is no number"),
        ("01002,,income,2250.25,confirm,5,", "but the decision is confirm"),
        ("01002,,poverty,12,correct,-1,", "cannot be negative"),
        ("01002,,moe,20,correct,2,", "a margin of error"),
        ("01001,,area,10,remove,,", "decided otherwise in r.csv, row 2"),
    ],
)
def test_a_bad_row_is_named_with_its_remedy(reviewed, row, message):
    with pytest.raises(InputError, match=f"r.csv, row 3: .*{message}"):
        reviewed(f"01001,,area,10,confirm,,\n{row}\n")


SUGGESTED = [
    ["id", "variable", "value", "suggested_value", "decision", "new_value"],
    ["01002", "income", "2250.25", "22502.5", "correct"],
]


@pytest.mark.parametrize("shown", ["#REF!", "#DIV/0!", "=C2*10"])
def test_a_failed_formula_is_not_taken_for_an_empty_cell(tmp_path, shown):
    book = openpyxl.Workbook()
    book.active["F2"] = "#N/A"
    sheet = book.create_sheet("mine")
    for row in SUGGESTED:
        sheet.append(row)
    book.save(path := tmp_path / "r.xlsx")
    assert read_review(path, "r").lines[0]["new_value"] == ""
    sheet["F2"] = shown
    book.save(path)
    with pytest.raises(InputError, match=r"row 2: `new_value` is .* Write it in digits") as error:
        read_review(path, "r")
    assert shown in str(error.value)


def test_nor_is_it_in_an_ods_file(tmp_path):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="mine")
    for texts in (SUGGESTED[0], [*SUGGESTED[1], "#REF!"]):
        sheet.addElement(row := table.TableRow())
        for it in texts:
            row.addElement(cell := table.TableCell(valuetype="string"))
            cell.addElement(text.P(text=it))
    # As LibreOffice marks it.
    cell.setAttribute("stringvalue", "")
    cell.setAttrNS(
        "urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0", "value-type", "error"
    )
    book.spreadsheet.addElement(sheet)
    book.save(path := tmp_path / "r.ods")
    with pytest.raises(InputError, match="row 2: `new_value` is '#REF!'"):
        read_review(path, "r")


def test_a_confidential_study_publishes_no_figure_or_note_of_a_review(reviewed):
    study = STUDY + "confidential: {min_count: 5}"
    dataset = reviewed("01002,,poor,240,correct,3,only three\n", study=study).dataset
    assert np.isnan(dataset.values.loc["01002", "poverty"])
    assert dataset.decisions.to_csv(index=False) == HEADER + "01002,,poor,,correct,,\n"


def test_a_new_value_with_two_readings_is_refused(reviewed):
    with pytest.raises(InputError, match=r"row 2: .* may be 3.001 or 3001"):
        reviewed("01003;population;30000;correct;3.001\n", "id;variable;value;decision;new_value\n")

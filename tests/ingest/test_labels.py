import io
from zipfile import ZipFile

import pytest
from support.ingest import places, squares

from vicinal.errors import InputError
from vicinal.ingest.join.labels import region_names
from vicinal.ingest.sheets.codes import as_texts
from vicinal.ingest.sheets.sheet import Key, open_sheet
from vicinal.study.sources import TableFile

ROWS = "01001;1;10\n01002;2;20\n01003;3;30\n"
TABLE = "code;MED19;N_19\n" + ROWS
DICTIONARY = """Language;Name;Label
FR;MED19;Revenu médian (€)
EN;MED19;Median income (€)
EN;N_19;Households
"""


def described(files, table, more=""):
    files.write(squares(), "m.gpkg")
    text = f"boundaries: {{source: m.gpkg, id: code}}\ntables: [{{id: code, {table}}}]\n{more}"
    return files.run(text)[2].dataset.variables[["label", "unit"]].to_numpy().tolist()


def test_a_named_dictionary_in_the_studys_language(files):
    files.write(TABLE), files.write(DICTIONARY, "d.csv")
    table = "source: t.csv, dictionary: d.csv"
    assert described(files, table) == [["Median income", "€"], ["Households", ""]]
    assert described(files, table, "language: fr") == [["Revenu médian", "€"], ["Households", ""]]
    own = "variables: {a: {value: MED19, label: Mine, unit: k€}, b: {value: MED19, per: N_19}}"
    assert described(files, table, own) == [["Mine", "k€"], ["b", ""]]


def test_a_dictionary_of_another_table_is_refused(files):
    files.write(TABLE), files.write("Name;Label\nA;Some words\n", "d.csv")
    with pytest.raises(InputError, match=r"d.csv \(`dictionary`\): it describes no column of t.csv"):
        described(files, "source: t.csv, dictionary: d.csv")


@pytest.mark.parametrize("member", ["", ", member: data.csv"])
def test_a_dictionary_and_a_legend_beside_the_table(files, member):
    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:
        archive.writestr("data.csv", TABLE.replace(";20", ";-"))
        archive.writestr("meta_data.csv", DICTIONARY)
        archive.writestr("legend.csv", "Symbol;Meaning\n-;Nil\n")
    files.write(packed.getvalue(), "t.zip")
    assert described(files, "source: t.zip" + member) == [["Median income", "€"], ["Households", ""]]
    keys = {"member": "data.csv"} if member else {}
    assert files.column(None, "N_19", file="t.zip", **keys) == [10, 0, 30]


def test_header_rows_give_labels_and_units(files):
    files.write("code;B01_1E;B01_2E\nGeography;Estimate!!Income (dollars);Estimate!!Total\n" + ROWS)
    assert described(files, "source: t.csv") == [["Estimate: Income", "dollars"], ["Estimate: Total", ""]]
    files.write("code;Area;People\n;km²;Number\n" + ROWS)
    assert described(files, "source: t.csv") == [["Area", "km²"], ["People", ""]]


def test_region_names(files):
    area = squares(state=["1", "1", "02"])
    named = files.map(area, region="state", region_names={"01": "Alba"})
    assert named.columns["region"].tolist() == ["Alba", "Alba", "02"]
    with pytest.raises(InputError, match="names none of the regions"):
        files.map(area, region="state", region_names={"7": "Alba"})


def test_a_region_may_be_part_of_a_code(files):
    area = squares(long=["08203", "08441", "13104"])
    found = files.map(area, region="long", region_pattern=r"^(\d\d)", region_names={"13": "Tokyo"})
    assert found.columns["region"].tolist() == ["08", "08", "Tokyo"]
    with pytest.raises(InputError, match="`region_pattern` does not match '13104'"):
        files.map(area, region="long", region_pattern="^(08)")


def test_region_names_are_found_in_the_map(files):
    area = squares(state=["1", "1", "02"], title=["Alba", "Alba", "Bern"], kind=["Town", "City", "Town"])
    found = files.map(area, region="state")
    assert found.detected["region_names"] == {"1": "Alba", "02": "Bern"}
    assert found.columns["region"].tolist() == ["1", "1", "02"]
    assert "region_names" not in files.map(area.drop(columns="title"), region="state").detected


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("code,short,state,name\n01001,AL,Alba,Ada\n01002,AL,Alba,Bo\n02001,BE,Bern,Cy\n", True),
        ("code,name\n01000,Alba\n01001,Adam\n01002,Bora\n02000,Bern\n02001,Cyra\n", True),
        ("code,name\n01001,Adam\n01002,Bora\n02001,Cyra\n", False),
    ],
)
def test_region_names_are_found_in_a_table(files, text, found):
    regions = places(["01001", "01002", "02001"]).index.to_series().str[:2]
    sheet = open_sheet(
        files.write(text), TableFile(source="t"), Key(["code"], as_texts(regions.index)), [], "t"
    )
    assert region_names(sheet, regions) == ({"01": "Alba", "02": "Bern"} if found else {})

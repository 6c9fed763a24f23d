import gzip
import io
import json
import struct
import zipfile

import pandas as pd
import pyreadstat
import pytest
from support.grids import grid_of, rows_of
from support.ingest import CODES

from vicinal.errors import InputError
from vicinal.ingest.limits import LIMITS

TSV = (
    "freq,unit,geo\\TIME_PERIOD\t2022 \t2023 \n"
    "A,PC,01001\t1.234 \t4.4 b\nA,PC,01002\t7 \t: \nA,PC,01003\t8 \t6.5 \n"
)
RECORDS = [{"code": "01001 ", "x": 1.234}, {"code": "01002"}, {"code": "01003", "x": 0}]


def dbase(rows, encoding="ascii", page=0):
    """Rows are (deleted, code, name, x)."""
    fields = [(b"code", b"C", 5, 0), (b"name", b"C", 20, 0), (b"x", b"N", 8, 3)]
    head = struct.pack("<4BIHH17xB2x", 3, 124, 1, 1, len(rows), 32 * 4 + 1, 34, page)
    head += b"".join(struct.pack("<11sc4xBB14x", *field) for field in fields) + b"\r"
    return head + b"".join(
        (b"*" if gone else b" ") + code.encode() + name.encode(encoding).ljust(20) + x.encode().rjust(8)
        for gone, code, name, x in rows
    )


def stata(frame, **options):
    content = io.BytesIO()
    frame.to_stata(content, write_index=False, **options)
    return content.getvalue()


def spss(files, frame, **options):
    pyreadstat.write_sav(frame, files.folder / "made.sav", **options)
    return (files.folder / "made.sav").read_bytes()


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def test_a_eurostat_tsv_has_a_column_per_dimension(files):
    grid = grid_of(files, TSV)
    assert rows_of(grid)[:2] == [
        ["freq", "unit", "geo", "2022", "2023"],
        ["A", "PC", "01001", "1.234", "4.4 b"],
    ]
    assert [about.kind for about in grid.described.values()] == ["dimension"] * 3 + ["measure"] * 2
    assert files.column(f"Title\n\n{TSV}Source: Eurostat\n", "2023", id="geo") == [4.4, None, 6.5]
    assert files.column(TSV.replace("\t4.4 b", "\t4 ").replace("6.5", "6"), "2022", id="geo") == [1.234, 7, 8]


@pytest.mark.parametrize(
    ("text", "message"),
    [(TSV.replace("A,PC,01002", "A,01002"), "row 3: 'A,01002'"), (TSV[:-8], "middle"), (TSV[:-13], "middle")],
)
def test_a_damaged_eurostat_tsv_is_refused(files, text, message):
    with pytest.raises(InputError, match=message):
        files.column(text, "2022", id="geo")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("DATAFLOW,geo,TIME_PERIOD,OBS_VALUE,OBS_FLAG\nX:D(1),01001:A: B,2023,5,b:break\n", "geo label"),
        (
            "STRUCTURE,STRUCTURE_ID,ACTION,geo: Place,TIME_PERIOD: Time,OBS_VALUE,OBS_STATUS: Status\n"
            "dataflow,X:D(1): Demo,I,01001: A: B,2023,5,b: break\n",
            "geo label",
        ),
        (
            "STRUCTURE,STRUCTURE_ID,STRUCTURE_NAME,ACTION,geo,Place,TIME_PERIOD,Time,OBS_VALUE,Value,"
            "OBS_STATUS,Status\ndataflow,X:D(1),Demo,I,01001,A: B,2023,,5,,b,break\n",
            "Place",
        ),
    ],
)
def test_sdmx_csv_with_labels_in_each_style(files, text, names):
    grid = grid_of(files, text)
    header, row = rows_of(grid)

    def of_kind(kind):
        return {header[at]: row[at] for at, about in grid.described.items() if about.kind == kind}

    assert of_kind("dimension") == {"geo": "01001", "TIME_PERIOD": "2023"}
    assert of_kind("label")[names] == "A: B"
    assert of_kind("measure") == {"OBS_VALUE": "5"}
    [flag] = [about for about in grid.described.values() if about.kind == "flag"]
    assert (header[flag.of], flag.labels) == ("OBS_VALUE", {"b": "break"})
    assert files.column(text, "OBS_VALUE", id="geo", coverage=0, check_names=False) == [5, None, None]


def test_sdmx_deletions_are_not_read_as_values(files):
    with pytest.raises(InputError, match="row 2: ACTION is D"):
        grid_of(files, "STRUCTURE,STRUCTURE_ID,ACTION,geo,OBS_VALUE\ndataflow,X:D(1),D,01001,5\n")


@pytest.mark.parametrize(
    "document",
    [
        [["x", "code"], ["1.234", "01001"], [None, "01002"], ["0", "01003"]],
        {"odata.metadata": "", "value": RECORDS},
        {"@odata.count": 3, "value": [RECORDS[0] | {"x": "1.234"}, *RECORDS[1:]]},
        {"d": {"results": [{"__metadata": {}, **record} for record in RECORDS]}},
        RECORDS,
    ],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda text: zipped({"t.json": text, "a.pdf": ""})])
def test_json_rows_and_records(files, document, pack):
    assert files.column(pack(json.dumps(document, indent=1).encode())) == [1.234, None, 0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"value": RECORDS, "@odata.nextLink": "next"}, "one page of a longer table"),
        ({"value": RECORDS, "odata.count": "4"}, "one page of a longer table"),
        ({"value": []}, "no rows"),
        ([["code", "x"]], "no rows"),
        ([["code", "x"], ["01001"]], "row 2 does not have"),
        ({"error": [{"status": 413, "label": "TOO_BIG"}]}, "It says 'TOO_BIG'"),
        ({"odata.error": {"message": {"value": "No such table"}}}, "It says 'No such table'"),
        ({"type": "Parameter error", "title": "Too many cells", "status": 400}, "It says 'Too many cells'"),
        ("<S:Fault><faultstring>No results</faultstring></S:Fault>", "It says 'No results'"),
        ("error: unknown variable 'B0'", "unknown variable"),
    ],
)
def test_a_reply_that_is_no_whole_table_says_why(files, content, message):
    with pytest.raises(InputError, match=message):
        grid_of(files, content if isinstance(content, str) else json.dumps(content))


def test_dbase_skips_deleted_records(files):
    rows = [(0, "01001", "", "1.234"), (1, "01002", "", "9.000"), (0, "01002", "", ""), (0, "01003", "", "0")]
    assert files.column(dbase(rows)) == [1.234, None, 0]


@pytest.mark.parametrize(
    ("name", "encoding", "page"), [("Тверь", "cp866", 0x65), ("Liège", "cp1252", 0x57), ("Łódź", "utf-8", 0)]
)
def test_dbase_code_pages(files, name, encoding, page):
    assert rows_of(grid_of(files, dbase([(0, "01001", name, "1")], encoding, page)))[1] == [
        "01001",
        name,
        "1",
    ]


@pytest.mark.parametrize("cell", ["x", "12x3"])
def test_a_dbase_cell_that_is_no_number_is_not_zero(files, cell):
    with pytest.raises(InputError, match=f"column 'x': '{cell}' is no number"):
        grid_of(files, dbase([(0, "01001", "", cell)]))


def test_a_cpg_names_the_encoding(files):
    table = dbase([(0, "01001", "Liège", "1")], "cp850")
    assert rows_of(grid_of(files, zipped({"t.dbf": table, "t.cpg": "850"})))[1][1] == "Liège"
    assert rows_of(grid_of(files, table, encoding="cp850"))[1][1] == "Liège"
    files.write("850", "t.cpg")
    assert rows_of(grid_of(files, table, "t.dbf"))[1][1] == "Liège"


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata_labels_and_floats(files, version):
    frame = pd.DataFrame({"code": CODES, "x": pd.Series([0.1, None, 3], dtype="float32"), "kind": [1, 2, 1]})
    labels = {"variable_labels": {"x": "Âge"}, "value_labels": {"kind": {1: "Town", 2: "Village"}}}
    grid = grid_of(files, stata(frame, version=version, **labels))
    assert rows_of(grid)[:3] == [
        ["code", "x", "kind", "kind label"],
        ["01001", "0.1", "1", "Town"],
        ["01002", "", "2", "Village"],
    ]
    assert (grid.described[1].label, grid.described[2].labels) == ("Âge", {"1": "Town", "2": "Village"})


def test_stata_missing_codes_are_missing(files):
    content = stata(pd.DataFrame({"code": CODES, "x": [1.5, 77.0, 3]}), version=118)
    content = content.replace(struct.pack("<d", 77), struct.pack("<Q", 0x7FE0010000000000))
    assert files.column(content) == [1.5, None, 3]
    assert grid_of(files, content).described[1].missing == ("a",)


@pytest.mark.parametrize("compress", [False, True])
def test_spss_declared_missing_values_are_missing(files, compress):
    content = spss(
        files,
        pd.DataFrame({"code": CODES, "x": [98, 5, 999]}),
        compress=compress,
        missing_ranges={"x": [999, {"lo": 97, "hi": 99}]},
        variable_value_labels={"x": {999: "Refused"}},
    )
    assert files.column(content) == [None, 5, None]
    about = grid_of(files, content).described[1]
    assert (about.missing, about.labels) == (("98", "999"), {"999": "Refused"})


@pytest.mark.parametrize(
    ("whole", "broken"),
    [(b"X       ", b"\0       "), (struct.pack("<3i", 4, 1, 2), struct.pack("<3i", 4, 1, 0))],
    ids=["no name", "labels of no variable, which crash ReadStat"],
)
def test_a_damaged_spss_file_is_refused(files, whole, broken):
    content = spss(
        files, pd.DataFrame({"code": CODES, "x": [1, 2, 3]}), variable_value_labels={"x": {1: "a"}}
    )
    with pytest.raises(InputError, match="damaged"):
        grid_of(files, content.replace(whole, broken))


def test_a_stata_file_past_the_limit_is_refused(files, monkeypatch):
    monkeypatch.setitem(LIMITS, "Stata or SPSS cells", 5)
    with pytest.raises(InputError, match="6 Stata or SPSS cells"):
        grid_of(files, stata(pd.DataFrame({"code": CODES, "x": [1, 2, 3]})))


def test_a_binary_table_that_is_cut_short_is_refused(files):
    frame = pd.DataFrame({"code": CODES, "x": [1.5, 2.5, 3.5]})
    for content in (
        dbase([(0, code, "", "1") for code in CODES]),
        stata(frame, version=114),
        stata(frame, version=118),
        spss(files, frame),
        spss(files, frame, row_compress=True),
        spss(files, frame, compress=True),
    ):
        for length in (len(content) - 3, len(content) // 2):
            with pytest.raises(InputError, match="cut short"):
                grid_of(files, content[:length])


@pytest.mark.parametrize("delimiter", ",;")
def test_sdmx_values_are_multiplied_row_by_row(files, delimiter):
    text = "DATAFLOW,code,OBS_VALUE,UNIT_MULT\nX,01001,1.001,3: Thousands\nX,01002,2.5,6\nX,01003,70,\n"
    if delimiter == ";":
        text = text.replace(",", ";").replace(".", ",")
    assert files.column(text, "OBS_VALUE") == [1001, 2_500_000, 70]
    with pytest.raises(InputError, match="row 2: UNIT_MULT is 'Thousands'"):
        files.column(text.replace("3: ", ""), "OBS_VALUE")


@pytest.mark.parametrize(
    "text",
    [
        "2023\tUNIT, CODE \\ TIME\n1\tNR,01001\n2\tNR,01002\n3\tNR,01003\n",
        '2023,"unit,code\\time",2022\n1,"NR,01001",7\n2,"NR,01002",8\n3,"NR,01003",9\n',
        "obs value,code,dataflow\n1,01001:Place,X\n2,01002:Place,X\n3,01003:Place,X\n",
    ],
)
def test_moved_columns_and_respelt_headers(files, text):
    assert files.column(text, "2023" if "2023" in text else "obs value") == [1, 2, 3]


def test_an_arcgis_layer_as_a_table(files):
    rows = {"01003": None, "01001": "1.234", "01002": "5"}
    layer = {"features": [{"attributes": {"code": code, "n": n}} for code, n in rows.items()]}
    assert files.column(json.dumps(layer), "n") == [1.234, 5, None]
    with pytest.raises(InputError):
        files.column(json.dumps(layer | {"exceededTransferLimit": True}), "n")

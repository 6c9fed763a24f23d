"""One table, written in many ways."""

import csv
import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st
from support.ingest import Files, listed, places

from vicinal.errors import InputError

TIDY = "code,x\n01001,1\n01002,2\n01003,3\n"
NAMES = ["Liège", "L'Abergement", "Sankt Vith, Ost", 'De "Panne"', "Évora", "Besançon", "München", "Córdoba"]


def spelt(value, decimal, grouper, mark):
    if np.isnan(value):
        return mark
    return f"{value:,.2f}".translate({ord(","): grouper, ord("."): decimal})


@settings(max_examples=80)
@given(
    delimiter=st.sampled_from(",;\t|"),
    style=st.sampled_from([(".", ""), (",", ""), (".", ","), (",", "."), (",", "\xa0"), (".", "'")]),
    mark=st.sampled_from(["", ".", "s", "(X)", "-666666666", ":"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    extras=st.sets(
        st.sampled_from(["title", "units", "total", "repeat", "footer", "blank", "zeros", "pad", "trail"])
    ),
    key=st.sampled_from(["code", "position"]),
    seed=st.integers(0, 1000),
)
def test_every_spelling_gives_the_same_numbers(
    tmp_path_factory, delimiter, style, mark, encoding, line_end, quoting, extras, key, seed
):
    rng = np.random.default_rng(seed)
    codes = [f"0{1001 + 3 * i}" for i in range(len(NAMES))]
    values = rng.normal(0, 10.0 ** rng.integers(1, 7), (len(codes), 2)).round(2)
    values[rng.integers(len(codes)), rng.integers(2)] = np.nan
    order = rng.permutation(4)
    header = [
        "code" if key == "code" else "",
        "Name",
        " Mean  Income" if "pad" in extras else "mean income",
        "y",
    ]
    rows = [
        [
            code.lstrip("0") if "zeros" in extras else code,
            name,
            *(spelt(value, *style, mark) for value in row),
        ]
        for code, name, row in zip(codes, NAMES, values, strict=True)
    ]
    rows = [rows[at] for at in rng.permutation(len(rows))]
    rows[:0] = [["DG", "Country", "100", "200"]] * ("total" in extras)
    rows[4:4] = [header] * ("repeat" in extras)
    rows[:0] = [header] + [["", "", "EUR", "%"]] * ("units" in extras)
    rows = [
        [f" {row[at]} " if "pad" in extras else row[at] for at in order] + [""] * ("trail" in extras)
        for row in rows
    ]
    rows[3:3] = [[]] * ("blank" in extras)
    rows[:0] = [["Table 1: incomes, by place; 2020"], []] * ("title" in extras)
    rows += [[], ["Source: the office,\nwith notes"], ["2021"]] * ("footer" in extras)
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator="\n").writerows(rows)

    joined = Files(tmp_path_factory.getbasetemp()).join(
        text.getvalue().replace("\n", line_end).encode(encoding),
        places(codes).assign(name=NAMES),
        id="code" if key == "code" else f"#{list(order).index(0) + 1}",
        columns={"a": "Mean income", "b": "Y"},
        coverage=1,
    )
    np.testing.assert_array_equal(joined.columns, values)
    assert list(joined.audit.query("status == 'no_polygon'")["id"]) == ["DG"] * ("total" in extras)


def write_book(path, sheets):
    if path.suffix == ".xls":
        book = xlwt.Workbook()
        for name, rows in sheets.items():
            sheet = book.add_sheet(name)
            for at, row in enumerate(rows):
                for column, cell in enumerate(row):
                    sheet.write(at, column, cell)
        book.save(path)
    else:
        with pd.ExcelWriter(path) as writer:
            for name, rows in sheets.items():
                pd.DataFrame([dict(enumerate(row)) for row in rows], dtype=object).to_excel(
                    writer, sheet_name=name, header=False, index=False
                )


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_workbooks(files, suffix):
    rows = [["Title"], [], ["code", "x", "y"], [1001, 1.234, "0,5"], ["01002", "1.234", 1], [1003.0, "s", 2]]
    write_book(files.folder / f"t.{suffix}", {"Notes": [["About", "this"]], "Data": rows})
    joined = files.join(None, file=f"t.{suffix}")
    assert listed(joined.columns["x"]) == [1.234, 1234, None]
    assert (joined.detected["sheet"], joined.detected["header"]) == ("Data", [3])


def test_two_fitting_sheets_need_a_choice(files):
    sheets = {str(year): [["code", "x"], [1001, year], [1002, 2], [1003, 3]] for year in (2019, 2020)}
    write_book(files.folder / "t.xlsx", sheets)
    with pytest.raises(InputError, match=r"'2019', '2020'. Set `sheet`"):
        files.column(None, file="t.xlsx")
    assert files.column(None, file="t.xlsx", sheet=2020)[0] == 2020
    assert files.column(None, file="t.xlsx", sheet="#1")[0] == 2019
    with pytest.raises(InputError, match="no `sheet` named '2021'"):
        files.column(None, file="t.xlsx", sheet=2021)


def test_parquet_with_an_index_and_every_kind_of_column(files):
    frame = pd.DataFrame(
        {
            "x": pd.array([1, None, 3], "Int64"),
            "y": [1.234, np.nan, -666666666],
            "kind": pd.Categorical(["a", None, "b"]),
            "nested": [[1], [2], []],
            "day": pd.to_datetime(["2020-01-01"] * 3),
            "nothing": [None] * 3,
        },
        pd.Index([1001, 1002, 1003], name="code"),
    )
    frame.to_parquet(files.folder / "t.parquet")
    columns = files.join(None, file="t.parquet", where={"day": "2020-01-01"}).columns
    assert (listed(columns["x"]), listed(columns["y"])) == ([1, None, 3], [1.234, None, None])


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def test_archives_whatever_their_name(files):
    members = {
        "d/a.csv": TIDY,
        "readme.txt": "Hello",
        "__MACOSX/d/._a.csv": b"\0\5",
        "b.csv": "code,x\n01,9\n",
    }
    assert files.join(zipped(members), file="download").detected["member"] == "d/a.csv"
    assert files.column(gzip.compress(TIDY.encode())) == [1, 2, 3]


def test_two_fitting_members_need_a_choice(files):
    content = zipped({"a.csv": TIDY, "d/b.csv": TIDY.replace(",1", ",9")})
    with pytest.raises(InputError, match="Set `member`"):
        files.column(content)
    assert files.column(content, member="B.csv") == [9, 2, 3]


def test_a_damaged_member_is_not_passed_over_for_its_sibling(files):
    with pytest.raises(InputError, match=r"member 'b.csv', row 3"):
        files.column(zipped({"a.csv": TIDY, "b.csv": TIDY.replace(",2", ",2,5")}))


STACKED = ";;2019;;2020;\ncode;name;men;women;men;women\n" + "".join(
    f"0100{i};P;{i};1{i};2{i};3{i}\n" for i in "123"
)


def test_stacked_headers(files):
    assert files.column(STACKED, "2020 | Women") == [31, 32, 33]
    assert files.column(STACKED, "#4") == [11, 12, 13]
    assert list(files.join(STACKED).columns)[-2:] == ["2020 | men", "2020 | women"]
    with pytest.raises(InputError, match=r"'men'.* fits 2 columns: '2019 \| men', '2020 \| men'"):
        files.column(STACKED, "men")


@pytest.mark.parametrize("key", ["code", "#1"])
@pytest.mark.parametrize("header", ["code,2019,2020,2021", "code,0,1,2"])
def test_headers_may_be_numbers_and_data_may_look_like_them(files, header, key):
    text = f"{header}\n01001,2019,2020,2021\n01002,0,1,2\n01003,5,6,7\n"
    assert files.column(text, header.split(",")[2], id=key) == [2020, 1, 6]


def test_a_first_row_of_marks_is_data(files):
    assert files.column("code,x,y\n01001,n/a,n/a\n01002,2,2\n01003,3,3\n") == [None, 2, 3]


def test_a_legend_above_the_table_may_repeat_its_names(files):
    text = "code,Town\nx,Income\n\ncode,x,y\n01001,1,1\n01002,2,2\n01003,3,3\n"
    assert files.column(text) == [1, 2, 3]


def test_header_overrides(files):
    assert files.column("01001,1\n01002,2\n01003,3\n", "#2", id="#1", header=[]) == [1, 2, 3]
    assert files.column("code,old\n01001,9\n" + TIDY, header=3) == [1, 2, 3]
    assert files.column(TIDY.replace(",", "~"), delimiter="~") == [1, 2, 3]
    assert files.column(TIDY.replace("x", "médiane").encode("cp850"), "médiane", encoding="cp850") == [
        1,
        2,
        3,
    ]


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1252", "Bevölkerung"),
        ("cp1250", "Ludność ogółem"),
        ("cp1251", "Численность населения"),
        ("cp932", "人口総数と世帯"),
    ],
)
def test_legacy_encodings(files, encoding, name):
    assert files.column(TIDY.replace("x", name).encode(encoding), name) == [1, 2, 3]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_the_file(files, encoding):
    filler = "".join(f"{code},Town,0\n" for code in range(100_000, 160_000))
    text = f"code,name,x\n{filler}01001,Doña Ana,1\n01002,B,2\n01003,C,3\n"
    assert files.column(text.encode(encoding), where={"name": ["Doña Ana", "B"]}) == [1, 2, None]


def test_rows_may_leave_out_their_last_empty_cells(files):
    joined = files.join("code,y,x\n01001,1,1\n01002,2\n01003,3,3\0\n")
    assert listed(joined.columns["x"]) == [1, None, 3]
    assert "end early" in joined.detected["notes"][0]


def test_pivot_tables_need_fill_down(files):
    text = "code,sex,x\n01001,F,1\n,M,2\n01002,F,3\n,M,4\n01003,F,5\n,M,6\n"
    with pytest.raises(InputError, match="fill_down"):
        files.column(text, aggregate="sum")
    assert files.column(text + "\n,Source,\n", aggregate="sum", fill_down="code") == [3, 7, 11]
    assert files.column(text, fill_down=[]) == [1, 3, 5]

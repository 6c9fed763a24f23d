import json

import numpy as np
import pytest
from support.ingest import CODES, listed, places, squares

from vicinal.data.flags import flag_rows
from vicinal.errors import InputError
from vicinal.ingest.check import check_study
from vicinal.ingest.sheets.legend import Legend


def table(*cells, head="x", footer=""):
    rows = [f"{code};{cell}" for code, cell in zip(CODES, cells, strict=True)]
    return "\n".join([f"code;{head}", *rows, footer])


def read(files, text, column="x", **keys):
    joined = files.join(text, columns={"x": column}, **keys)
    return listed(joined.columns["x"]), list(joined.flags.get("x", ["", "", ""]))


@pytest.mark.parametrize(
    ("cell", "value", "flag"),
    [
        ("4.4 b", 4.4, "b"),
        (": bu", None, "bu"),
        ("12.3E", 12.3, "E"),
        ("12,3 % p", 12.3, "p"),
        ("150000(1)", 150000, "(1)"),
        ("81 000 (12)", 81000, "(12)"),
        ("12 345 1)", 12345, "1)"),
        ("12¹⁾", 12, "¹⁾"),
        ("12 [p]", 12, "[p]"),
        ("12**", 12, "**"),
        ("250,000,000+", 250e6, "censored"),
        ("△16.5", -16.5, ""),
        ("▲ 16.5", -16.5, ""),
        ("—3", -3, ""),
        ("－３", -3, ""),
        ("5 eur", 5, ""),
        ("1E3", 1000, ""),
    ],
)
def test_marked_numbers_keep_marks_of_unknown_meaning(files, cell, value, flag):
    assert read(files, table(cell, "7", "8")) == ([value, 7, 8], [flag, "", ""])


@pytest.mark.parametrize(
    "cells",
    [
        *(
            (cell, "7", "8")
            for cell in ["12k", "3M", "5 m", "5 bn", "1.2B", "20.5C", "70F", "5 t", "5 ha", "10³"]
        ),
        ("1.2B", "3.4B", "500M"),
        ("1A", "1B", "2A"),
        ("12 (31)", "15 (40)", "11 (29)"),
        ("▲1.5", "▲2", "▲3"),
        ("▲1.5", "▼2", "3"),
    ],
)
def test_what_may_be_a_unit_or_a_class_is_refused(files, cells):
    with pytest.raises(InputError, match="column 'x'"):
        read(files, table(*cells))


def test_quality_letters(files):
    text = table("0.5E", "F", "2.1A")
    assert read(files, text) == ([0.5, None, 2.1], ["E", "F", "A"])
    assert read(files, text, legend={"E": "unreliable", "A": "normal"})[1] == ["unreliable", "F", ""]


def test_the_same_letter_means_what_each_legend_says(files):
    cells = "1 b", "2 p", "0 c"
    footer = "b = break in series; p = provisional\nc: confidential\n"
    assert read(files, table(*cells, footer=footer)) == (
        [1, 2, None],
        ["break", "provisional", "confidential"],
    )
    assert read(files, table(*cells, footer="b = berichtigte Zahl\nc = Census\n")) == (
        [1, 2, 0],
        ["revised", "p", "c"],
    )
    assert read(files, table("1 m", "2", "3", footer="m = estimate\n"))[1] == ["estimated", "", ""]


def test_eurostat_letters_combine(files):
    text = "unit,geo\\time\t2021 \nPC,01001\t4.4 bu\nPC,01002\t: c\nPC,01003\t3 n\n"
    flags = ["break|unreliable", "confidential", "n"]
    assert read(files, text, "2021", id="geo") == ([4.4, None, 3], flags)


@pytest.mark.parametrize(
    "entry",
    [
        "-;Zero exato",
        '"-";"Zero absoluto, não resultante de um cálculo ou arredondamento."',
        "- Dado numérico igual a zero não resultante de arredondamento",
        "Zeichenerklärung: - = nichts vorhanden (genau Null)",
        "– nil or rounded to zero",
        "- Represents zero.",
        "- : néant",
        "- = nihil",
        "- = cero",
    ],
)
def test_a_legend_that_calls_a_dash_zero_is_believed(files, entry):
    text = table("-", "X", "8", footer=f"\n{entry}\nX;Valor oculto\n")
    assert read(files, text) == ([0, None, 8], ["", "confidential", ""])
    assert read(files, text, missing="-")[0] == [None, None, 8]


@pytest.mark.parametrize(
    "footer",
    [
        "",
        "- Zero values are left out",
        "- = zero or not available",
        "- = not zero, but less than half the unit",
        "- = zero\n- = not available",
    ],
)
def test_a_dash_in_doubt_is_missing(files, footer):
    assert read(files, table("-", "7", "8", footer=footer + "\n"))[0] == [None, 7, 8]


def test_prose_is_no_legend():
    assert Legend.read([["A break occurred in 2011"], ["- provisional figures"], ["No break"]]).meanings == {}


@pytest.mark.parametrize(
    ("head", "cells", "values", "flags"),
    [
        ("x;OBS_FLAG", ["0;c", "0;bu", "3;"], [None, 0, 3], ["confidential", "break|unreliable", ""]),
        ("x;OBS_STATUS", ["0;A", "0;O", "3;B"], [0, None, 3], ["", "unavailable", "break"]),
        ("x;CONF_STATUS", ["0;F", "0;C", "3;F"], [0, None, 3], ["", "confidential", ""]),
        ("x;unit;Atrybut", ["0;osoba;x", "0;osoba;", "3;osoba;"], [None, 0, 3], ["x", "", ""]),
        ("x;flag", ["0;x", "2;x", "3;"], [0, 2, 3], ["x", "x", ""]),
        ("x;flag", ["0;-", "2;", "3;"], [0, 2, 3], ["-", "", ""]),
        ("x;y;y_flag", ["0;0;x", "2;1;", "3;1;"], [0, 2, 3], ["", "", ""]),
        ("x;status", ["0;M", "2;S", "3;S"], [0, 2, 3], ["", "", ""]),
    ],
)
def test_columns_of_flags_that_need_no_naming(files, head, cells, values, flags):
    assert read(files, table(*cells, head=head)) == (values, flags)


def test_named_columns_of_flags(files):
    text = table("0;0;Confidential;", "2;0;;x", "3;4;;", head="x;y;note;other")
    joined = files.join(text, flag="note", columns={"x": "x", "y": {"column": "y", "flag": "other"}})
    assert [listed(joined.columns[name]) for name in "xy"] == [[None, 2, 3], [0, None, 4]]
    assert joined.flags.to_dict("list") == {"x": ["confidential", "", ""], "y": ["", "x", ""]}
    assert read(files, table("0;c", "2;", "3;", head="x;OBS_FLAG"), flag=[])[0] == [0, 2, 3]


def test_the_status_of_a_cube(files):
    cube = {
        "version": "2.0",
        "class": "dataset",
        "id": ["code"],
        "size": [3],
        "dimension": {"code": {"category": {"index": list(CODES)}}},
        "value": [0, 2, 3],
        "status": {"0": "|C", "1": "be"},
        "extension": {"status": {"label": {"|C": "|confidential", "be": "break in time series, estimated"}}},
    }
    found = read(files, json.dumps(cube), "value", file="t.json")
    assert found == ([None, 2, 3], ["confidential", "break|estimated", ""])


def test_flags_pass_through_sums_and_crosswalks(files):
    random = np.random.default_rng(1)
    targets = {f"O{old}": [f"N{old // 2}", f"N{old // 2 + 1}"][: 1 + (old % 5 == 0)] for old in range(40)}
    walk = "old,new,weight\n" + "".join(f"{old},{to},1\n" for old, new in targets.items() for to in new)
    rows = [
        (old, age, random.integers(1, 99), random.choice([*"bp", *[""] * 14]))
        for old in targets
        for age in "xyz"
    ]
    text = "code,age,x,OBS_FLAG\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    on = places([f"N{new}" for new in range(20)])
    joined = files.join(text, on, walk=walk, aggregate="sum", columns={"x": "x"})
    names = {"b": "break", "p": "provisional"}
    expected = {(new, names[flag]) for old, _, _, flag in rows if flag for new in targets[old]}
    assert set(flag_rows(joined.flags)[["id", "flag"]].itertuples(index=False)) == expected
    assert joined.detected["summed_over"] == ["age"]


def test_flags_reach_ratios_formulas_and_check(files):
    files.write(squares(), "m.gpkg")
    files.write(table("1 p;10;5", "2;20E;5", "3;30;5", head="a;b;c", footer="p = provisional\n"))
    text = """
        boundaries: {source: m.gpkg, id: code}
        tables: [{source: t.csv, id: code}]
        variables: {ratio: {value: a, per: b}, later: {formula: ratio + c}, plain: {value: c}}
    """
    flags = files.run(text)[2].dataset.flags
    assert flags.to_dict("list") == {"ratio": ["provisional", "E", ""], "later": ["provisional", "E", ""]}
    assert "'ratio' is flagged 'provisional' (1): '01001'" in check_study(files.study(text), files.locate)


def test_flags_in_the_maps_own_columns(files):
    files.write(squares(x=["1.5 p", "2.5", "250000+"]), "m.gpkg")
    dataset = files.run("boundaries: {source: m.gpkg, id: code}")[2].dataset
    assert dataset.flags["x"].tolist() == ["p", "", "censored"]

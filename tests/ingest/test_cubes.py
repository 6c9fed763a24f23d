import gzip
import json
from itertools import product

import numpy as np
import pytest
from support.grids import grid_of, rows_of

from vicinal.errors import InputError

PX = """CHARSET="ANSI";
CODEPAGE="iso-8859-15";
LANGUAGES="fr","en";
NOTE="DATA=1; (see) "
"below";
STUB="région";
STUB[en]="region";
HEADING="contenu","an";
CONTVARIABLE="contenu";
VALUES("région")="Œuf, ""le haut","Borel",
"Cemmo";
VALUES[en]("region")="Egg","Borel","Cemmo";
VALUES("contenu")="Revenu (net)";
VALUES("an")="2022","2023";
TIMEVAL("an")=TLIST(A1),"2022","2023";
CODES("région")="01001","01002","01003";
UNITS("Revenu (net)")="€";
DATA=
1.234 "..";
"( )",0
-5\t6.5;
"""


def cube(**keys):
    geo = {"index": {"01002": 1, "01001": 0, "01003": 2}, "label": {"01001": "Alda", "01002": "Borel"}}
    item = {"label": {"P": "People"}, "unit": {"P": {"label": "persons"}}}
    return {
        "id": ["code", "item"],
        "size": [3, 1],
        "role": {"geo": ["code"], "metric": ["item"]},
        "dimension": {"code": {"category": geo}, "item": {"label": "Item", "category": item}},
        "value": [1, 2, 3],
        **keys,
    }


@pytest.mark.parametrize("seed", range(5))
def test_every_form_of_a_cube_gives_each_value_its_own_codes(files, seed):
    rng = np.random.default_rng(seed)
    axes = {f"d{axis}": [f"0{code}" for code in rng.permutation(rng.integers(2, 5))] for axis in range(3)}
    keys = list(product(*axes.values()))
    values = [None if at and rng.random() < 0.3 else int(rng.integers(9)) for at in range(len(keys))]
    frame = {"id": list(axes), "size": [len(codes) for codes in axes.values()]}
    dimension = {name: {"category": {"index": codes}} for name, codes in axes.items()}
    sparse = {str(at): value for at, value in reversed(list(enumerate(values))) if value is not None}
    px = 'STUB="d0","d1";\nHEADING="d2";\n'
    px += "".join(f'VALUES("{name}")={json.dumps(codes)[1:-1]};\n' for name, codes in axes.items())
    px += "DATA=" + " ".join('""' if value is None else str(value) for value in values) + ";"
    expected = [[*key, "" if value is None else str(value)] for key, value in zip(keys, values, strict=True)]
    for content in (
        json.dumps({**frame, "dimension": dimension, "value": values}),
        gzip.compress(json.dumps({**frame, "dimension": dimension, "value": sparse}).encode()),
        json.dumps({"dataset": {"dimension": dimension | frame, "value": values}}).encode("utf-16"),
        px,
    ):
        assert rows_of(grid_of(files, content)) == [[*axes, "value"], *expected]


def test_json_stat_keeps_labels_roles_units_and_status(files):
    grid = grid_of(files, json.dumps(cube(value=[1.5, None, None], status={"0": "p", "1": "..", "2": "c"})))
    assert rows_of(grid) == [
        ["code", "code label", "item", "item label", "value", "status"],
        ["01001", "Alda", "P", "People", "1.5", "p"],
        ["01002", "Borel", "P", "People", "..", ".."],
        ["01003", "01003", "P", "People", "", "c"],
    ]
    assert [(about.kind, about.of, about.role) for about in grid.described.values()] == [
        ("dimension", None, "geo"),
        ("label", 0, None),
        ("dimension", None, "metric"),
        ("label", 2, None),
        ("measure", None, None),
        ("flag", 4, None),
    ]
    assert grid.described[4].unit == "persons"


@pytest.mark.parametrize("status", ["e", ["e"], ["e", "e", "e"]])
def test_one_status_may_stand_for_all(files, status):
    assert grid_of(files, json.dumps(cube(status=status))).columns[-1].at(slice(1, None)) == ["e"] * 3


def test_a_sparse_value_is_missing_and_a_zero_is_zero(files):
    assert files.column(json.dumps(cube(value={"0": 0, "2": 1.234})), "value") == [0, None, 1.234]


def test_sheet_picks_a_dataset_of_a_bundle(files):
    bundle = json.dumps({"old": cube(), "new": cube(value=[4, 5, 6])})
    assert files.column(bundle, "value", sheet="new") == [4, 5, 6]
    with pytest.raises(InputError, match="Set `sheet`"):
        files.column(bundle, "value")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"value": [1, 2]}, "2 entries for 3 cells"),
        ({"value": {"3": 1}}, "outside the 3 cells"),
        ({"value": {"-1": 1}}, "outside the 3 cells"),
        ({"value": {}}, "has no values"),
        ({"size": [1, 3]}, "`size` does not count"),
        ({"id": ["code", "other"]}, "lacks 'other'"),
        ({"status": ["a", "b"]}, "`status` has 2 entries"),
    ],
)
def test_a_cube_that_does_not_add_up_is_refused(files, keys, message):
    with pytest.raises(InputError, match=message):
        grid_of(files, json.dumps(cube(**keys)))


def test_a_huge_cube_is_refused_before_it_is_expanded(files):
    dimension = {name: {"category": {"index": list(map(str, range(1000)))}} for name in "abcdefg"}
    huge = {"id": list(dimension), "size": [1000] * 7, "dimension": dimension, "value": {"0": 1}}
    with pytest.raises(InputError, match="cube cells is beyond the limit"):
        grid_of(files, json.dumps(huge))


@pytest.mark.parametrize("encoding", ["iso-8859-15", "utf-8", "utf-8-sig", "utf-16"])
def test_pc_axis_in_its_first_language(files, encoding):
    grid = grid_of(files, PX.encode(encoding))
    rows = rows_of(grid)
    assert rows[:2] == [
        ["région", "région label", "contenu", "an", "value"],
        ["01001", "Œuf, le haut", "Revenu (net)", "2022", "1.234"],
    ]
    assert [row[-1] for row in rows[2:]] == ["..", "( )", "0", "-5", "6.5"]
    assert (grid.described[2].role, grid.described[3].role, grid.described[4].unit) == ("metric", "time", "€")
    assert files.column(PX.encode(encoding), "value", id="région", where={"an": 2022}) == [1.234, None, -5]


def test_rows_that_pc_axis_keys_leave_out_are_missing(files):
    keyed = PX[: PX.rindex("DATA=")] + 'KEYS("région")=CODES;\nDATA=\n"01003",5 6\n"01001",1 2;'
    assert files.column(keyed, "value", id="région", where={"an": 2023}) == [2, None, 6]
    with pytest.raises(InputError, match="no single category"):
        grid_of(files, keyed.replace('"01003",5', '"01004",5'))


@pytest.mark.parametrize("text", [PX.rstrip(), json.dumps(cube())], ids=["PC-Axis", "JSON-stat"])
def test_a_cube_cut_anywhere_is_refused(files, text):
    for length in range(45, len(text)):
        with pytest.raises(InputError, match="cut short"):
            grid_of(files, text[:length])


def test_a_repeated_code_is_refused(files):
    with pytest.raises(InputError, match="'01001' 2 times"):
        grid_of(files, PX.replace("01002", "01001"))


@pytest.mark.parametrize(
    ("keyword", "keys", "value"),
    [
        ("", {}, 0),
        ('DATASYMBOLNIL="0";', {}, 0),
        ('DATASYMBOLNIL="Missing";', {}, None),
        ('DATASYMBOL2="-";', {}, None),
        ("", {"missing": ["-", ".."]}, None),
    ],
)
def test_a_dash_in_pc_axis_is_nil(files, keyword, keys, value):
    text = PX.replace("DATA=\n", f"{keyword}\nDATA=\n").replace('"( )"', '"-"')
    assert files.column(text, "value", id="région", where={"an": 2022}, **keys) == [1.234, value, -5]

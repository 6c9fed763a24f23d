import numpy as np
import pandas as pd
import pytest
from support.ingest import CODES, listed, places

from vicinal.errors import InputError
from vicinal.ingest.join.joined import AUDIT_COLUMNS, join_audit
from vicinal.ingest.variables import form_variables
from vicinal.study.sources import Variable


def statuses(joined):
    return dict(zip(joined.audit["id"], joined.audit["status"], strict=True))


def test_the_audit_lists_both_ways_with_names(files):
    joined = files.join("code,town,x\n01001,Place 01001,1\n1002,Place 01002,2\n01009,Gone,9\n")
    assert joined.audit[["id", "status", "name", "code"]].to_numpy().tolist() == [
        ["01001", "matched", "Place 01001", "01001"],
        ["01002", "repaired", "Place 01002", "1002"],
        ["01003", "no_row", "Place 01003", ""],
        ["01009", "no_polygon", "Gone", "01009"],
    ]
    assert joined.detected["coverage"] == 2 / 3
    assert list(join_audit([])) == list(join_audit([joined])) == AUDIT_COLUMNS


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("gm01", "GM01 "),
        ("01001", "1001.0"),
        ("1001", "001001"),
        ("01001", '="01001"'),
        ("01001", "'01001"),
        ("NA", "NA"),
    ],
)
def test_codes_match_whatever_a_spreadsheet_did_to_them(files, ours, theirs):
    assert files.column(f"code,x\n{theirs},5\nzz,6\n", on=places([ours, "zz"])) == [5, 6]


def test_codes_that_would_collide_match_exactly_or_not_at_all(files):
    assert files.column("code,x\n1,1\n01,2\n7,3\n", on=places(["01", "1", "7"])) == [2, 1, 3]
    assert files.column("code,x\n001,1\n7,3\n", on=places(["01", "1", "7"]), coverage=0) == [None, None, 3]
    assert files.column("code,x\n1,1\n001,2\n7,3\n", on=places(["01", "7"])) == [None, 3]
    assert files.column("code,x\n1E2,1\n7,3\n", on=places(["100", "7"])) == [None, 3]


def test_id_pattern_and_several_key_columns(files):
    text = "code,x\nBE1_01001,1\nBE1_01002,2\nBE1,3\n"
    joined = files.join(text, id_pattern=r"_(\d{5})$")
    assert statuses(joined) == {
        "01001": "matched",
        "01002": "matched",
        "01003": "no_row",
        "BE1": "no_polygon",
    }
    assert files.column(text + "01003,9\n", id_pattern=r"_(\d{5})$") == [1, 2, None]
    text = "state,county,x\n1,11,1\n11,1,2\n1,101,3\n"
    assert files.column(text, id=["state", "county"], on=places(["01011", "01101", "11001"])) == [1, 3, 2]


@pytest.mark.parametrize(
    ("text", "own", "cure"),
    [
        ("code,other,x\nA,01001,1\nB,01002,2\nC,01003,3\n", {}, "With `id: 'other'` on this table, 100.0%"),
        ("code,x\nA1,1\nB2,2\nC3,3\n", {"alt": ["A1", "B2", "C3"]}, "`id: 'alt'` on the boundaries"),
        ("code,x\n05US01001,1\n05US01002,2\n05US01003,3\n", {}, "`id_pattern: '.*'` on this table, 100.0%"),
        ("code,x\n01001,1\n01008,2\n01009,3\n", {}, "different boundary years"),
        ("code,x\n01001,1\n", {}, "covers only part of the map"),
        ("code,x\nA,1\nB,2\n", {}, "No code matches"),
    ],
)
def test_low_coverage_stops_and_names_the_cure(files, text, own, cure):
    with pytest.raises(InputError, match=f"(?s)t.csv.*`min_coverage` is 0.95.*01003 Place 01003.*{cure}"):
        files.join(text, places(**own), coverage=0.95)


def test_a_table_may_have_its_own_coverage(files):
    assert files.column("code,x\n01001,1\n", coverage=0.95, min_coverage=0.3) == [1, None, None]


@pytest.fixture(scope="module")
def cube():
    index = pd.MultiIndex.from_product(
        [CODES, [2019, 2020], ["NA", "TO"], range(60, 70)], names=["code", "year", "p", "age"]
    )
    return pd.DataFrame({"n": np.random.default_rng(0).uniform(0, 100, len(index))}, index).reset_index()


def test_long_tables_agree_with_pandas_in_any_row_order(files, cube):
    columns = {"all": "n", "old": {"column": "n", "where": {"age": {"min": 65, "max": 68}, "p": "na"}}}
    keys = {"where": {"year": ["2020"]}, "aggregate": "sum", "columns": columns}
    first, second = (
        files.join(rows.to_csv(index=False), **keys) for rows in (cube, cube.sample(frac=1, random_state=1))
    )
    year = cube.query("year == 2020")
    np.testing.assert_allclose(first.columns["all"], year.groupby("code")["n"].sum(), rtol=1e-14)
    old = year.query("65 <= age <= 68 and p == 'NA'")
    np.testing.assert_allclose(first.columns["old"], old.groupby("code")["n"].sum(), rtol=1e-14)
    assert first.columns.equals(second.columns)
    assert first.audit.equals(second.audit)
    assert first.detected["summed_over"] == ["p", "age"]


LONG = "code,kind,x\n01001,a,1\n01001,b,2\n01002,a,s\n01002,b,4\n01003,a,5\n"


def test_a_sum_over_a_missing_cell_is_missing(files):
    assert files.column(LONG, aggregate="sum") == [3, None, 5]


def test_a_slice_without_rows(files):
    kind_b = {"column": "x", "where": {"kind": "b"}}
    assert files.column(LONG, kind_b, aggregate="sum") == [2, 4, 0]
    assert files.column(LONG, kind_b | {"no_rows": "missing"}, aggregate="sum") == [2, 4, None]
    assert files.column(LONG, kind_b) == [2, 4, None]


def test_faulty_filters(files):
    with pytest.raises(InputError, match=r"`where: \{'kind': 'b'\}`"):
        files.column(LONG)
    with pytest.raises(InputError, match="no row holds 'c'"):
        files.column(LONG, where={"kind": "c"})
    with pytest.raises(InputError, match=r"'85\+' cannot be read as a number"):
        files.column("code,age,x\n01001,70,1\n01002,85+,2\n", where={"age": {"min": 65}})


def test_totals_are_not_added_to_their_parts(files):
    rows = [
        f"{code},{sex},{n}"
        for i, code in enumerate(CODES)
        for sex, n in (("F", 9 + i), ("M", 7), ("T", 16 + i))
    ]
    text = "\n".join(["code,sex,x", *rows])
    with pytest.raises(InputError, match="'sex' is 'T' are totals of other rows"):
        files.column(text, aggregate="sum")
    assert files.column(text, aggregate="sum", where={"sex": ["F", "M"]}) == [16, 17, 18]


def test_per_cent_are_averaged_by_weight_and_never_summed(files):
    text = "code,x,n\n01001,10%,1\n01001,20%,3\n01002,5%,0\n"
    with pytest.raises(InputError, match="is a rate"):
        files.column(text, aggregate="sum")
    mean = {"column": "x", "combine": "mean", "weight": "n"}
    assert files.column(text, mean, aggregate="sum") == [17.5, 5, None]


OLD = "code,pop,poor,median\nA,100,10,20\nB,300,90,40\nC,50,5,30\nD,200,20,25\n"
MERGER = "old,new\nA,N\nB,N\nD,E\n"
NEW = places(["C", "E", "N"])
RATE = {"rate": Variable(count="poor", per="pop", scale=100)}


def formed(joined, variables, on=NEW):
    return form_variables(on, [joined], "pop", variables)


def test_counts_are_summed_before_rates_are_formed(files):
    joined = files.join(OLD, NEW, walk=MERGER)
    units = formed(joined, RATE).dataset.table()
    assert (list(units["population"]), list(units["rate"])) == ([50, 200, 400], [10, 10, 25])
    assert joined.audit[["code", "detail"]].to_numpy().tolist() == [
        ["C", ""],
        ["D", "recoded"],
        ["A + B", "merged"],
    ]


@pytest.mark.parametrize("keys", [{}, {"aggregate": "sum"}])
def test_a_median_is_never_summed(files, keys):
    joined = files.join(OLD, NEW, walk=MERGER, **keys)
    with pytest.raises(InputError, match=r"merges or splits 'N'.*`combine: sum`"):
        formed(joined, ["median"])
    unlisted = formed(joined, None)
    assert listed(unlisted.dataset.values["median"]) == [30, 25, None]
    assert unlisted.dataset.variables.loc["median", "not_combined"] == 1


@pytest.mark.parametrize(
    ("keys", "merged"),
    [({"combine": "sum"}, 60), ({"combine": "missing"}, None), ({"combine": "mean", "weight": "pop"}, 35)],
)
def test_the_study_may_say_how_a_column_combines(files, keys, merged):
    joined = files.join(OLD, NEW, walk=MERGER, columns={"pop": "pop", "m": {"column": "median", **keys}})
    assert listed(formed(joined, ["m"]).dataset.table()["m"]) == [30, 25, merged]


@pytest.mark.parametrize("text", [OLD.replace("B,300,90,40\n", ""), OLD.replace(",90,", ",s,")])
def test_a_merged_unit_with_a_missing_part_is_missing(files, text):
    joined = files.join(text, NEW, walk=MERGER)
    assert listed(formed(joined, RATE).dataset.table()["rate"]) == [10, 10, None]
    assert ("missing_part" in set(joined.audit["detail"])) == ("B," not in text)


def test_an_unlisted_unit_absorbs_its_neighbours_but_is_not_doubled(files):
    on = places(["A", "D"])
    assert files.column(OLD, "pop", on=on, walk="old,new\nB,A\nC,A\n") == [450, 200]
    with pytest.raises(InputError, match="already hold the sum of their parts"):
        files.column(OLD.replace("A,100", "A,350"), "pop", on=on, walk="old,new\nB,A\nC,A\n")


@pytest.mark.parametrize("weights", [(0.25, 0.75, 1), (25, 75, 100), (120, 360, 9), (0.25, 0.75, "")])
def test_splits_share_counts_out(files, weights):
    walk = "old,new,weight\nA,E,{}\nA,N,{}\nB,N,{}\n".format(*weights)
    joined = files.join(OLD, NEW, walk=walk)
    assert list(formed(joined, RATE).dataset.table()["population"]) == [50, 25, 375]
    assert statuses(joined)["D"] == "no_polygon"


def test_a_share_that_goes_off_the_map_is_lost(files):
    assert files.column(OLD, "pop", on=NEW, walk="old,new,weight\nA,E,0.25\nA,elsewhere,0.75\n") == [
        50,
        25,
        None,
    ]


@pytest.mark.parametrize(
    ("walk", "message"),
    [
        ("old,new\nA,E\nA,N\n", "Set `weight`"),
        ("old,new,weight\nA,E,0.25\nA,N,0.5\n", "do not sum to 1"),
        ("old,new,weight\nA,E,0.6\nA,E,0.6\nA,N,0.4\n", "do not sum to 1"),
        ("old,new,weight\nA,E,\nA,N,1\n", "missing, negative or all zero"),
        ("was,new\nA,E\n", r"no column 'old' \(`from`\)"),
    ],
)
def test_faulty_crosswalks(files, walk, message):
    with pytest.raises(InputError, match=message):
        files.join(OLD, NEW, walk=walk)


def test_a_sum_does_not_miss_rows_that_lost_their_zeros(files):
    text = "code,sex,x\n" + "".join(f"{code},M,1\n{int(code)},F,2\n" for code in CODES)
    with pytest.raises(InputError, match=r"'1001'.*only by zeros or case"):
        files.column(text, aggregate="sum")
    assert files.column(text, aggregate="sum", where={"sex": "F"}) == [2, 2, 2]


def test_a_chain_of_changes_does_not_lose_its_first_part(files):
    text, walk = "code,x\n8,1\n9,2\n01002,3\n01003,4\n", "old,new\n8,9\n9,01001\n"
    assert files.column(text, walk=walk) == [3, 3, 4]
    assert files.column(text.replace("8,1\n", ""), walk=walk) == [2, 3, 4]
    partly_off_the_map = "old,new,weight\n8,9,1\n9,9,0.5\n9,01001,0.5\n"
    assert files.column(text, walk=partly_off_the_map) == [1, 3, 4]

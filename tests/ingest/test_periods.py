"""Periods as publishers lay them out, and crosswalks over several years."""

import json
from datetime import datetime

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from shapely import box
from support.ingest import CODES, listed, squares
from support.shared import SHARED

import vicinal
from vicinal.data.margins import margins_table
from vicinal.data.panel import Panel
from vicinal.data.series import flags_table, series_table
from vicinal.errors import InputError
from vicinal.ingest.check import check_study

TRUTH = {"2018": [1, 2, 3], "2019": [4, 5, 6], "2021": [7, 8, 9]}
LONG = "{source: t.csv, id: code, period: when}"
WALK = "{source: w.csv, from: old, to: new}"


def long(figures, name="x", codes=CODES):
    """Each period's figures are a list, or a mapping by code."""
    rows = [
        f"{code},{period},{value}\n"
        for period, values in figures.items()
        for code, value in (values.items() if isinstance(values, dict) else zip(codes, values, strict=True))
    ]
    return f"code,when,{name}\n" + "".join(rows)


def study(*tables, rest="variables: {x: {count: x}}"):
    return f"boundaries: {{source: m.gpkg, id: code}}\ntables: [{', '.join(tables)}]\n{rest}"


@pytest.fixture
def read(files):
    files.write(squares(), "m.gpkg")

    def dataset(text, *tables, **rest):
        files.write(text)
        return files.run(study(*(tables or [LONG]), **rest))[2].dataset

    return dataset


def series(dataset, name="x"):
    return {it.period: listed(it.values[name]) for it in (*dataset.earlier, dataset)}


def test_every_layout_gives_the_same_series(read, files):
    assert series(read(long(dict(reversed(TRUTH.items()))))) == TRUTH
    wide = (
        "code,X_2021 ,x_2018,x_2019,x_2019_men,x_total\n01001,7,1,4,0,0\n01002,8,2,5,0,0\n01003,9,3,6,0,0\n"
    )
    assert series(read(wide, '{source: t.csv, id: code, columns: {x: "x_{period}"}}')) == TRUTH
    stacked = "code,y,y,y,x,x,x\n,2018,2019,2021,2018,2019,2021\n" + "".join(
        f"{code},0,0,0,{at + 1},{at + 4},{at + 7}\n" for at, code in enumerate(CODES)
    )
    assert series(read(stacked, '{source: t.csv, id: code, columns: {x: "x | {period}"}}')) == TRUTH
    with pd.ExcelWriter(files.folder / "t.xlsx") as book:
        for period, values in (TRUTH | {"all": [0, 0, 0]}).items():
            frame = pd.DataFrame({"code": CODES, "X" if period == "2018" else "x": values})
            frame.to_excel(book, sheet_name=f"Year {period}", index=False)
    assert series(read(None, '{source: t.xlsx, id: code, sheet: "year {period}"}')) == TRUTH


@pytest.mark.parametrize(
    ("spelt", "expected"),
    [
        *((text, "2020") for text in ("2020JJ00", "2020 ", "2020*", "2020.0", "Y2020", "2020 (p)")),
        *((text, "2020-Q1") for text in ("2020K1", "Q1 2020", "T1 2020", "2020KW01", "1er trimestre 2020")),
        *(
            (text, "2020-03")
            for text in ("2020M03", "2020MM03", "mars 2020", "Mär 2020", "03/2020", "202003")
        ),
        *((text, "2020-12-31") for text in ("31.12.2020", "12/31/2020", "31 décembre 2020", "44196")),
        ("2020-12-31T00:00:00Z", "2020-12-31"),
        ("20201", "2020-Q1"),
        ("2019/20", "2019-2020"),
        ("2011/12", "2011-2012"),
        ("2011-12", "2011-12"),
        ("2015–2019", "2015-2019"),
    ],
)
def test_spellings(read, spelt, expected):
    assert read(long({spelt: [1, 2, 3]})).period == expected


def test_the_file_settles_doubtful_spellings(read):
    def periods(*texts):
        return list(series(read(long(dict.fromkeys(texts, (1, 2, 3))))))

    assert periods("01/04/2020", "30/06/2020") == ["2020-04-01", "2020-06-30"]
    assert periods("01/04/2020", "06/30/2020") == ["2020-01-04", "2020-06-30"]
    assert periods("2011-12", "2012-13") == ["2011-2012", "2012-2013"]
    assert periods("2011/12", "2011/11") == ["2011-11", "2011-12"]
    with pytest.raises(InputError, match=r"t\.csv.*day or the month comes first in '01/04/2020'"):
        periods("01/04/2020", "01/07/2020")


def test_excel_dates_meet_another_table_s_years(read, files):
    days = [datetime(year, 12, 31) for year in (2018, 2019, 2021) for _ in CODES]
    pd.DataFrame({"code": CODES * 3, "when": days, "y": range(1, 10)}).to_excel(files.folder / "d.xlsx")
    assert (
        series(read(long(TRUTH), LONG, LONG.replace("t.csv", "d.xlsx"), rest="variables: [y]"), "y") == TRUTH
    )


@pytest.mark.parametrize(("name", "period"), [("quarter", "2020-Q2"), ("maand", "2020-02"), ("part", None)])
def test_a_year_and_its_part_in_two_columns(read, name, period):
    text = long({"2020,1": [1, 2, 3], "2020,2": [4, 5, 6]}).replace("when", f"year,{name}")
    table = LONG.replace("when", f"[year, {name}]")
    if period:
        assert series(read(text, table))[period] == [4, 5, 6]
    else:
        with pytest.raises(InputError, match="may hold quarters or months"):
            read(text, table)


def test_the_key_periods_chooses(read):
    mixed = long(TRUTH | {"2021M01": [0, 0, 0]})
    with pytest.raises(InputError, match=r"t\.csv.*2021-01 is a month"):
        read(mixed)
    assert list(series(read(mixed, rest="periods: {from: 2019}"))) == ["2019", "2021"]
    assert list(series(read(mixed, rest="periods: [2021, 2018]"))) == ["2018", "2021"]
    assert list(series(read(mixed, rest="periods: {from: 2021-01}"))) == ["2021-01"]
    for keys, message in (("[2018, 2020]", "lists 2020.*t.csv"), ("{to: 2000}", "t.csv.*has 2018 to 2021")):
        with pytest.raises(InputError, match=message):
            read(long(TRUTH), rest=f"periods: {keys}")
    with pytest.raises(InputError, match="no table has dates"):
        read(long({2018: [1, 2, 3]}), "{source: t.csv, id: code}", rest="periods: [2018]")


def test_tables_with_unlike_periods(read, files):
    files.write(long({2018: [1, 1, 1], 2021: [2, 2, 2], 2022: [3, 3, 3]}, "y"), "u.csv")
    files.write("code,z\n01001,10\n01002,20\n01003,30\n", "z.csv")
    tables = LONG, LONG.replace("t.csv", "u.csv"), "{source: z.csv, id: code}"
    dataset = read(long(TRUTH), *tables, rest="population: z")
    assert series(dataset, "y") == {"2018": [1, 1, 1], "2019": [None] * 3, "2021": [2, 2, 2]}
    rows = series_table(dataset)
    assert rows.loc[rows["id"] == "01002", ["period", "population", "x"]].to_numpy().tolist() == [
        [period, 20, values[1]] for period, values in TRUTH.items()
    ]
    text = check_study(files.study(study(*tables)), files.locate)
    assert "column has them (1): '2022'" in text
    assert "values are missing (1): '2019'" in text
    for periods, message in (([2030], "u.csv has '2030'"), (["2021Q1"], "2021-Q1 in u.csv is a quarter")):
        files.write(long(dict.fromkeys(periods, (1, 1, 1)), "y"), "u.csv")
        with pytest.raises(InputError, match=message):
            read(None, *tables)


def test_a_measure_that_a_long_table_lacks_in_some_periods(read):
    text = long({f"{p},{m}": TRUTH[p] for p in TRUTH for m in "ab" if (p, m) != ("2021", "b")}, "m,v")
    columns = "columns: {x: {column: v, where: {m: a}}, y: {column: v, where: {m: b}}}}"
    assert read(text, f"{LONG[:-1]}, {columns}").period == "2019"


def test_margins_and_flags_keep_their_periods(read):
    text = "code,x_2018,x_2019,m_2018,m_2019,f_2018,f_2019\n"
    text += "01001,1,4,7,8,,b\n01002,2,5,9,6,,\n01003,3,6,1,2,b,\n"
    columns = '{x: {column: "x_{period}", flag: "f_{period}"}, m: "m_{period}"}'
    table = f"{{source: t.csv, id: code, legend: {{b: break}}, columns: {columns}}}"
    dataset = read(text, table, rest="variables: {x: {value: x, margin: m}}")
    margins = margins_table(dataset, 0.9)
    assert margins["period"].tolist() == ["2018", "2019"] * 3
    assert margins["x"].tolist() == pytest.approx([7, 8, 9, 6, 1, 2])
    assert flags_table(dataset)[["id", "period"]].to_numpy().tolist() == [
        ["01001", "2019"],
        ["01003", "2018"],
    ]


def test_bad_rows_name_the_file_and_the_period(read):
    with pytest.raises(InputError, match=r"t\.csv, period 2019.*duplicate codes '01002'.*rows 6 and 11"):
        read(long(TRUTH) + "01002,2019JJ00,5\n")
    with pytest.raises(InputError, match=r"t\.csv, column 'when', row 11: 'Total' is no year"):
        read(long(TRUTH) + "01002,Total,5\n")
    with pytest.raises(InputError, match="negative for '01002 in 2018'"):
        read(long(TRUTH | {"2018": [1, -2, 3]}))
    with pytest.raises(InputError, match="periods is beyond the limit"):
        read(long(dict.fromkeys(range(1600, 2101), (1, 2, 3))))


def test_only_the_current_period_must_cover_the_map(read):
    early = {"2016": {"99999": 5}, "2017": {"01001": 5}}
    assert series(read(long(early | TRUTH))) == {"2017": [5, None, None]} | TRUTH
    assert read(long(TRUTH | {"2022": [":"] * 3})).period == "2021"
    for partial in ({"01001": 5}, [5, ":", ":"]):
        with pytest.raises(InputError, match=r"(?s)t\.csv, period 2022.*`periods: \{to: 2021\}`"):
            read(long(TRUTH | {"2022": partial}))


def test_the_model_and_the_decimal_mark_are_chosen_once(read):
    text = long({2018: ["40,100"] * 3, 2019: ["1,100"] * 3}, "x,n")
    dataset = read(text, rest="variables: {x: {count: x, per: n}}")
    assert dataset.models == dataset.earlier[0].models == {"x": "share"}
    text = "code;when;x\n" + "".join(f"{c};2018;1,25{c[-1]}\n{c};2019;1,5\n" for c in CODES)
    assert series(read(text, rest="variables: [x]"))["2018"] == [1.251, 1.252, 1.253]


@pytest.mark.parametrize("blank_rows", [False, True])
@pytest.mark.parametrize("one_file", [False, True])
def test_crosswalks_chain_and_apply_to_the_periods_before_them(read, files, one_file, blank_rows):
    """A and B form C in 2019. In 2021 C and D form 01001, and 01002 absorbs E."""
    first, second = "A,C\nB,C\n", "C,01001\nD,01001\nE,01002\n"
    files.write("old,new\n" + first + second * one_file, "w.csv")
    files.write("old,new\n" + second, "v.csv")
    table = (
        f"{LONG[:-1]}, crosswalk: {WALK if one_file else f'[{WALK}, ' + WALK.replace('w.c', 'v.c') + ']'}}}"
    )
    figures = {
        2016: {"A": 1, "B": 2, "D": 4, "E": 8, "01003": 32},
        2017: {"A": 1, "D": 4, "01002": 16, "01003": 32},
        2018: {"A": 1, "B": 2, "D": 4, "E": 8, "01002": 16, "01003": 32},
        2019: {"C": 3, "D": 4, "E": 8, "01002": 16, "01003": 32},
        2021: {"01001": 7, "01002": 24, "01003": 32},
    }
    if blank_rows:
        figures = {period: dict.fromkeys([*"ABCDE", *CODES], ".") | it for period, it in figures.items()}
    dataset = read(long(figures), table)
    whole = {period: [7, 24, 32] for period in TRUTH}
    assert series(dataset) == {"2016": [7, None, 32], "2017": [None, None, 32], **whole}
    assert flags_table(dataset).empty


def test_shares_by_weight_end_in_a_break(read, files):
    table = f"{LONG[:-1]}, crosswalk: {WALK[:-1]}, weight: w}}}}"
    files.write("old,new,w\n01001,01001,3\n01001,01002,1\n", "w.csv")
    dataset = read(long({2018: {"01001": 8, "01003": 1}, 2019: [5, 3, 1], 2021: [5, 3, 1]}), table)
    assert series(dataset) == {"2018": [6, 2, 1], "2019": [5, 3, 1], "2021": [5, 3, 1]}
    assert flags_table(dataset).to_numpy().tolist() == [[code, "2019", "x", "break"] for code in CODES[:2]]
    transfer = long({2018: [8, 1, 1], 2019: [6, 3, 1]})
    with pytest.raises(InputError, match="Set the crosswalk's `since`"):
        read(transfer, table)
    assert series(read(transfer, table.replace("w}", "w, since: 2019}"))) == {
        "2018": [6, 3, 1],
        "2019": [6, 3, 1],
    }


def test_files_by_period_are_carried_and_compared_too(read, files):
    files.write("old,new,w\nA,01001,3\nA,01002,1\n", "w.csv")
    files.write("code,x\nA,8\n01003,1\n", "t2018.csv")
    files.write("code,x\n01001,5\n01002,3\n01003,1\n", "t2019.csv")
    dataset = read(None, f'{{source: "t{{period}}.csv", id: code, crosswalk: {WALK[:-1]}, weight: w}}}}')
    assert series(dataset) == {"2018": [6, 2, 1], "2019": [5, 3, 1]}
    assert flags_table(dataset)["id"].tolist() == list(CODES[:2])


def test_a_merger_without_a_crosswalk_is_a_break(read, files):
    random, codes = np.random.default_rng(1), [f"{10000 + at}" for at in range(60)]
    files.write(squares(codes), "m.gpkg")
    before = random.integers(5000, 9000, 60)
    after = (before * random.normal(1.02, 0.005, 60)).astype(int)
    after[[7, 9]] += 2000, 50_000
    text = long({2018: before, 2019: after}, codes=codes)
    assert flags_table(read(text)).empty
    assert flags_table(read(text + "10099,2018,2000\n")).to_numpy().tolist() == [
        ["10007", "2019", "x", "break"]
    ]


@pytest.mark.skipif(not SHARED.exists(), reason="the real data are absent")
@pytest.mark.parametrize("name", ["belgium-years", "usa-years", "belgium-population", "europe"])
def test_published_series(name):
    expected = json.loads((SHARED / "studies/expected-periods.json").read_text())[name]
    panel = Panel.of(vicinal.load(SHARED / f"studies/{name}.yaml"))
    assert len(panel.periods) == expected["periods"]
    for period, variables in expected["values"].items():
        values = panel.datasets[panel.periods.index(period)].values
        for variable, figures in variables.items():
            assert values[variable].count() == figures["present"]
            assert values[variable].mean() == pytest.approx(figures["mean"], rel=1e-8)
    breaks = panel.breaks & ~np.isnan(panel.values)
    if "breaks_in_2021" in expected:
        assert breaks[panel.periods.index("2021")].sum() == expected["breaks_in_2021"]
    else:
        assert not breaks.any()


def test_a_formula_may_name_only_other_variables(read):
    dataset = read(long(TRUTH), rest="variables: {a: {value: x}, b: {formula: 2 * a}}")
    assert series(dataset, "b") == {period: [2 * it for it in values] for period, values in TRUTH.items()}


def test_files_may_differ_in_separator_and_letter_case(read, files):
    files.write("CODE;X;Moe\n01001;1,5;1\n01002;2 p;2\n01003;3;3\n", "t_2019.csv")
    files.write("code,moe,x\n01001,1,4\n01002,1,5\n01003,1,6\n", "t_2020.csv")
    table = '{source: "t_{period}.csv", id: code}'
    dataset = read(None, table, rest="variables: {x: {value: x, standard_error: moe}}")
    assert series(dataset) == {"2019": [1.5, 2, 3], "2020": [4, 5, 6]}
    assert listed(dataset.earlier[0].errors["x"]) == pytest.approx([1, 2, 3])
    assert dataset.earlier[0].flags["x"].tolist() == ["", "p", ""]


def test_fiscal_years_that_could_each_be_a_month(read):
    dataset = read(long({"2009-10": [1, 2, 3], "2010-11": [4, 5, 6]}))
    assert list(series(dataset)) == ["2009-2010", "2010-2011"]


def test_a_tables_flag_may_have_a_column_per_period(read):
    text = "code,x 2019,f 2019,x 2020,f 2020\n01001,1,p,4,\n01002,2,,5,b\n01003,3,,6,\n"
    dataset = read(text, '{source: t.csv, id: code, flag: "f {period}", columns: {x: "x {period}"}}')
    assert [it.flags["x"].tolist() for it in (*dataset.earlier, dataset)] == [["p", "", ""], ["", "b", ""]]


def test_the_current_period_has_every_column_that_the_study_uses(read):
    text = long({"2019": ["1,10", "2,10", "3,10"], "2020": ["4,", "5,", "6,"]}, "x,people")
    dataset = read(text, rest="variables: {x: {count: x, per: people}}")
    assert series(dataset) == {"2019": [0.1, 0.2, 0.3]}
    assert read(text).period == "2020"


@pytest.mark.parametrize(
    ("young", "more", "last"),
    [(70, "", None), (70, ", no_rows: zero", [70, 141, 212]), (100, "", [100, 201, 302])],
)
def test_a_sum_that_lacks_a_category_in_one_period(read, young, more, last):
    rows = [(2019, "young", 70), (2019, "old", 30), (2020, "young", young)]
    text = "code,when,age,x\n" + "".join(
        f"{code},{year},{age},{size * (at + 1) + at}\n"
        for year, age, size in rows
        for at, code in enumerate(CODES)
    )
    found = series(read(text, f"{{source: t.csv, id: code, period: when, aggregate: sum{more}}}"))
    assert found["2019"] == [100, 202, 304]
    assert found.get("2020") == last


def test_names_are_matched_within_each_period(files):
    names = ["Alda", "Brem", "Corve", "Dunmow", "Eyam", "Frome"]
    area = gpd.GeoDataFrame(
        {"code": list("abcdef"), "town": names}, geometry=[box(at, 0, at + 1, 1) for at in range(6)], crs=4326
    )
    files.write(area, "m.gpkg")
    figures = {
        "2019": {name.upper(): 10 * at for at, name in enumerate(names)},
        "2020": {name: 7 * at for at, name in enumerate(names)},
        "2021": {"Brem": 3},
    }
    files.write(long(figures))
    table = "{source: t.csv, id: code, by_name: town, period: when}"
    dataset = files.run(study(table, rest="periods: {to: 2020}"))[2].dataset
    assert series(dataset) == {"2019": [0, 10, 20, 30, 40, 50], "2020": [0, 7, 14, 21, 28, 35]}

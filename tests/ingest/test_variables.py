import numpy as np
import pandas as pd
import pytest
from support.ingest import listed, places

from vicinal.errors import InputError
from vicinal.ingest.variables import form_variables
from vicinal.study.sources import Variable

TEXT = "code,pop,cases,rare,balance,base\n01001,100,20,1,-5,0\n01002,200,50,0,5,-4\n01003,400,s,2,8,4\n"


@pytest.fixture
def form(files):
    def form(variables, text=TEXT, population="pop"):
        if isinstance(variables, dict):
            variables = {name: Variable(**keys) for name, keys in variables.items()}
        return form_variables(places(), [files.join(text)], population, variables)

    return form


def test_values_counts_and_their_models(form):
    formed = form(
        {
            "share": {"count": "CASES", "per": "pop", "scale": 100, "label": "Cases", "unit": "%"},
            "events": {"count": "rare", "per": "pop"},
            "above": {"count": "pop", "per": "cases"},
            "net": {"value": "balance", "per": "pop"},
        }
    )
    assert listed(formed.dataset.table()["share"]) == [20, 25, None]
    assert list(formed.dataset.table()["net"]) == [-0.05, 0.025, 0.02]
    assert list(formed.dataset.variables["model"]) == ["share", "events", "events", ""]
    assert formed.dataset.variables.loc["share", ["label", "unit", "n"]].tolist() == ["Cases", "%", 2]
    assert list(formed.dataset.counts) == list(formed.dataset.bases) == ["share", "events", "above"]
    assert listed(formed.dataset.bases["share"]) == [100, 200, None]


def test_a_zero_or_negative_base_gives_no_value(form):
    formed = form({"x": {"count": "rare", "per": "base"}})
    assert listed(formed.dataset.table()["x"]) == [None, None, 0.5]
    assert listed(formed.dataset.counts["x"]) == [None, None, 2]
    assert formed.dataset.variables.loc["x", "no_base"] == 2


@pytest.mark.parametrize(
    ("variables", "population", "message"),
    [
        (["casse"], None, "no column 'casse'.*Did you mean 'cases'"),
        (["cases"], "balance", "`population`.*negative for '01001'"),
        ({"x": {"count": "balance", "per": "pop"}}, None, "negative for '01001'"),
        ({"x": {"count": "pop", "per": "cases", "model": "share"}}, None, "exceeds its base"),
        ({"x": {"value": "pop", "scale": 1e307}}, None, "too large"),
        ([], None, "no variable"),
    ],
)
def test_faulty_variables(form, variables, population, message):
    with pytest.raises(InputError, match=message):
        form(variables, population=population)


@pytest.mark.parametrize("name", ["id", "name", "region", "population", "variable", "geometry"])
def test_a_variable_cannot_displace_a_fixed_column(form, name):
    formed = form({name: {"value": "balance"}})
    assert list(formed.dataset.table()) == ["name", "region", "population", f"{name}_value"]
    assert formed.dataset.table().iloc[0].tolist() == ["Place 01001", "", 100, -5]
    assert formed.dataset.variables.loc[f"{name}_value", "label"] == name


def test_population_may_be_a_variable_too(form):
    formed = form({"population": {"value": "pop"}})
    assert list(formed.dataset.table()[formed.dataset.variables.index]["population"]) == [100, 200, 400]
    assert list(formed.dataset.table()) == ["name", "region", "population"]


def test_tables_with_the_same_column_names(files):
    first = files.join("code,x,same\n01001,1,7\n01002,2,8\n01003,4,9\n", file="a.csv")
    second = files.join("code,x,same\n01001,5,7\n01002,6,8\n01003,9,9\n", file="b.csv")
    everything = form_variables(places(), [first, second], None, None)
    assert list(everything.dataset.variables.index) == ["x (a.csv)", "x (b.csv)", "same"]
    chosen = form_variables(places(), [first, second], "same", ["x (b.csv)"])
    assert list(chosen.dataset.values["x (b.csv)"]) == [5, 6, 9]
    with pytest.raises(InputError, match=r"'x \(a.csv\)', 'x \(b.csv\)'"):
        form_variables(places(), [first, second], None, ["x"])


def test_the_maps_own_columns_are_a_table(files):
    own = places(x=[1.5, -9999, 2], written=["1,5", "2,5", "-"], OBJECTID=[5, 9, 7], Shape_Area=[1.1, 2, 3])
    units = form_variables(own, [], None, None).dataset.table()
    assert list(units)[3:] == ["x", "written"]
    assert (listed(units["x"]), listed(units["written"])) == ([1.5, None, 2], [1.5, 2.5, None])
    declared = files.join("code,y\n01001,7\n01002,8\n01003,9\n", own, columns={"x": "y"})
    assert list(form_variables(own, [declared], None, ["x"]).dataset.table()["x"]) == [7, 8, 9]


def test_without_a_list_codes_are_no_variables_and_totals_only_measure_size(files):
    rng = np.random.default_rng(1)
    codes = [f"{province}{town:03d}" for province in (11, 12, 23, 24) for town in range(1, 26)]
    people = rng.lognormal(9, 1, 100).round()
    table = pd.DataFrame(
        {
            "row": rng.permutation(100),
            "code": codes,
            "nis": codes,
            "prov": [code[:2] for code in codes],
            "postal": [f"{n:05d}" for n in rng.integers(100, 99_999, 100)],
            "AreaID": rng.integers(1, 10**6, 100),
            "ref": 2020,
            "town": [f"Town {code}" for code in codes],
            "void": "",
            "people": people,
            "cars": (people * rng.uniform(0.3, 0.6, 100)).round(),
            "income": people * rng.uniform(15e3, 25e3, 100),
            "density": people / rng.lognormal(3, 1, 100),
            "median": rng.integers(1900, 2100, 100),
            "balance": (people * rng.normal(0, 0.01, 100)).round(),
            "constant": 5,
        }
    )
    on = places(codes)
    formed = form_variables(on, [files.join(table.to_csv(index=False), on)], "people", None)
    expected = {
        "people": True,
        "cars": True,
        "income": True,
        "density": False,
        "median": False,
        "balance": True,
        "constant": False,
    }
    assert formed.dataset.variables["size_only"].to_dict() == expected
    reasons = formed.left_out.set_index("column")["reason"]
    assert reasons[["row", "nis", "town", "void"]].tolist() == ["counter", "code", "text", "empty"]


def test_a_faulty_column_stops_only_the_studies_that_use_it(form):
    text = TEXT.replace(",50,", ",5o0,").replace(",s,", ",7,")
    assert list(form(["rare"], text).dataset.table()["rare"]) == [1, 0, 2]
    for variables in (["cases"], None):
        with pytest.raises(InputError, match="column 'cases', row 3: cannot read '5o0'"):
            form(variables, text)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1e300,1,10,1", r"`population`\) is above 1e\+18 for '01002'"),
        ("10,1e300,10,1", r"rate.count`\) is above 1e\+18 for '01002'"),
        ("10,1,1.7e308,1", r"rate.per`\) is above 1e\+18 for '01002'"),
        ("10,1,1e-300,1", "rate` is too large to compute for '01002'"),
        ("10,1,10,1.7e308", "level` is too large to compute for '01002'"),
        ("10,1,10,-1.7e308", "level` is too large to compute for '01002'"),
    ],
)
def test_a_cell_beyond_the_limits_is_named(form, row, message):
    text = f"code,pop,cases,base,level\n01001,10,1,10,1\n01002,{row}\n01003,10,2,10,3\n"
    with pytest.raises(InputError, match=message):
        form({"rate": {"count": "cases", "per": "base"}, "level": {"value": "level"}}, text)


def test_the_dataset_remembers_the_order_of_the_rows(form):
    dataset = form(["cases"], "code,pop,cases\n01003,400,7\n09999,5,1\n01001,100,20\n01002,200,50\n").dataset
    assert dataset.order.dropna().to_dict() == {"01001": 2, "01002": 3, "01003": 1}
    assert dataset.at(["01002", "01003"]).order.tolist() == [3, 1]

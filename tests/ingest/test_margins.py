import json
from math import hypot, sqrt
from pathlib import Path

import numpy as np
import pytest
import yaml
from support.ingest import squares

import vicinal
from vicinal.data.margins import margins_table
from vicinal.errors import InputError
from vicinal.ingest.arithmetic import Estimate, Noise, evaluate, proportion
from vicinal.ingest.check import check_study
from vicinal.study.formula import parse

Z90, Z95 = 1.6448536, 1.9599640
NAN = float("nan")
PLAIN = {"x": {"value": "e", "margin": "m"}}
WIDE = "code,a,am,b,bm,n,nm\n01001,30,6,10,8,100,10\n01002,0,5,0,7,50,*****\n01003,45,2,5,1,50,20\n"


@pytest.fixture
def study(files):
    files.write(squares(), "m.gpkg")

    def study(text, variables, walk=None, table=(), **keys):
        files.write(text)
        table = {"source": "t.csv", "id": "code", "min_coverage": 0.3, **dict(table)}
        if walk:
            files.write("old,new,w\n" + walk, "w.csv")
            table["crosswalk"] = {"source": "w.csv", "from": "old", "to": "new", "weight": "w"}
        keys |= {"boundaries": {"source": "m.gpkg", "id": "code"}, "tables": [table], "variables": variables}
        return yaml.safe_dump(keys, sort_keys=False)

    return study


@pytest.fixture
def margins(files, study):
    def margins(*given, **keys):
        dataset = files.run(study(*given, **keys))[2].dataset
        return margins_table(dataset, keys.get("confidence", 0.9))["x"].tolist()

    return margins


def near(*values):
    return pytest.approx(list(values), nan_ok=True)


def test_margins_bounds_and_standard_errors(files, study):
    variables = {
        "x": {"value": "e", "margin": "m", "scale": 10},
        "y": {"value": "f", "bounds": ["low", "high"]},
        "z": {"value": "g", "standard_error": "s"},
        "none": {"value": "h"},
    }
    text = "code,e,m,f,low,high,g,s,h\n01001,5,2,5,2,10,1,3,1\n"
    errors = files.run(study(text, variables, confidence=0.95))[2].dataset.errors
    assert errors.iloc[0].to_dict() == pytest.approx({"x": 20 / Z95, "y": 4 / Z95, "z": 3})


@pytest.mark.parametrize("table", [{}, {"missing": []}])
@pytest.mark.parametrize(
    ("code", "margin"),
    [("*****", 0), ("-555555555", 0), ("-555555555.0", 0), ("**", NAN), ("***", NAN), ("-222222222", NAN)],
)
def test_survey_codes_are_decoded_before_scaling(margins, code, margin, table):
    text = f"code,e,m\n01001,5,{code}\n01002,6,2\n01003,,1\n"
    assert margins(text, {"x": PLAIN["x"] | {"scale": 100}}, table=table) == near(margin, 200, NAN)


def test_margins_may_be_written_with_their_sign(margins):
    text = 'code,e,m\n01001,5,"±1,234"\n01002,6,+/-2.5\n01003,7,± 1\n'
    assert margins(text, PLAIN) == near(1234, 2.5, 1)


def test_without_a_list_margins_are_no_variables(files, study):
    formed = files.run(study("code,B1_001E,B1_001M,x,x_MOE,SE\n01001,5,2,7,3,9\n01002,8,4,6,5,4\n", None))[2]
    assert list(formed.dataset.values) == ["B1_001E", "x", "SE"]
    assert list(formed.left_out.query("reason == 'margin'")["column"]) == ["B1_001M", "x_MOE"]


def test_margins_in_the_map(files):
    files.write(squares(e=[1, 2, 3], m=[-555555555, 4, -333333333]), "m.gpkg")
    formed = files.run("{boundaries: {source: m.gpkg, id: code}, variables: {x: {value: e, margin: m}}}")[2]
    assert formed.dataset.errors["x"].tolist() == near(0, 4 / Z90, NAN)


def test_proportions_ratios_and_sums(margins):
    share = {"count": "a", "per": "n", "margin": "am", "per_margin": "nm"}
    ratio = near(hypot(6, 3) / 100, 0.1, hypot(2, 18) / 50)
    assert margins(WIDE, {"x": share}) == near(sqrt(36 - 9) / 100, 0.1, hypot(2, 18) / 50)
    assert margins(WIDE, {"x": share | {"model": "events"}}) == ratio
    assert margins(WIDE, {"x": {"formula": "a / n", "margin": {"a": "am", "n": "nm"}}}) == ratio
    both = {"margin": {"a": "am", "b": "bm"}}
    assert margins(WIDE, {"x": {"formula": "a - b"} | both}) == near(10, 7, sqrt(5))
    assert margins(WIDE, {"x": {"formula": "a * b"} | both})[0] == pytest.approx(hypot(30 * 8, 10 * 6))
    part = margins(WIDE, {"x": {"count": "a", "per": "a + b"} | both})
    assert part[0] == pytest.approx(hypot(10 * 6, 30 * 8) / 40**2)
    assert margins(WIDE, {"share": share, "x": {"formula": "share * n"}})[0] == pytest.approx(6)


def test_a_column_that_comes_twice_is_one_source(margins):
    earlier = {"y": {"value": "a", "margin": "am", "scale": 2}}
    assert margins(WIDE, earlier | {"x": {"formula": "a + y"}}) == near(18, 15, 6)
    assert margins(WIDE, earlier | {"x": {"formula": "y - a - a"}}) == near(0, 0, 0)


def test_rows_and_crosswalks_add_in_quadrature(margins):
    rows = [
        "7,f,10,3",
        "7,g,0,9",
        "7,h,0,2",
        "8,f,20,4",
        "8,g,0,12",
        "8,h,1,0",
        "9,f,9,6",
        "9,g,4,8",
        "9,h,0,0",
    ]
    walk = "7,01001,1\n8,01001,1\n9,01002,0.25\n9,01003,0.75\n"
    found = margins("\n".join(["code,kind,e,m", *rows]), PLAIN, walk, {"aggregate": "sum"})
    assert found == near(13, 2.5, 7.5)


def test_margins_in_rows_of_their_own(margins):
    cells = {"f": (10, 3), "g": (0, 4), "h": (0, 2)}
    rows = [f"01001,{kind},estimate,{pair[0]}" for kind, pair in cells.items()]
    rows += [f"01001,{kind},moe,{pair[1]}" for kind, pair in reversed(cells.items())]
    columns = {
        name: {"column": "v", "where": {"what": what}} for name, what in (("e", "estimate"), ("m", "moe"))
    }
    table = {"aggregate": "sum", "columns": columns}
    assert margins("\n".join(["code,kind,what,v", *rows]), PLAIN, table=table) == near(5, NAN, NAN)


def test_a_weighted_mean_and_an_unknown_part(margins):
    text = "code,e,m,n\n5,1,8,30\n6,2,4,10\n7,3,1,5\n8,4,**,5\n01003,5,2,0\n"
    walk = "5,01001,1\n6,01001,1\n7,01002,1\n8,01002,1\n"
    columns = {"e": {"column": "e", "combine": "mean", "weight": "n"}, "m": "m"}
    assert margins(text, PLAIN, walk, {"columns": columns}) == near(hypot(6, 1), NAN, 2)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"margin": "m"}, "t.csv.*margin 'm' is negative for '01002', such as -2"),
        (
            {"bounds": ["high", "low"]},
            "lower bound 'high' is above the upper bound 'low' for '01001', '01002'",
        ),
        ({"margin": "hgih"}, "`variables.x.margin`.*Did you mean 'high'"),
        ({"margin": "e"}, "cannot also form the variable 'x'"),
        ({"margin": {"low": "high"}}, "names 'low', which the variable does not use"),
        ({"per": "e + low", "per_margin": "high"}, "Give each column its own"),
        ({"margin": "m", "standard_error": "m"}, "only one of"),
    ],
)
def test_faulty_margins(margins, keys, message):
    with pytest.raises(InputError, match=message):
        margins("code,e,m,low,high\n01001,5,1,4,6\n01002,5,-2,3,7\n", {"x": {"value": "e"} | keys})


def test_check_tells_of_margins(files, study):
    text = "code,e,m,n\n01001,5,*****,1\n01002,6,2,1\n01003,7,**,1\n"
    said = check_study(files.study(study(text, {"x": PLAIN["x"] | {"per": "n"}})), files.locate)
    assert "at 90% confidence" in said
    assert "'x': median ± 1; largest ± 2; zero: 1; unknown: 1; taken as exact: 'n'" in said
    assert "*****" not in said


@pytest.mark.parametrize("text", ["a / (a + b)", "(a - b) / b * c", "log(a) * sqrt(b) - abs(-c) ^ 2 / a"])
def test_the_first_order_agrees_with_simulation(text):
    random, draws = np.random.default_rng(1), 100_000
    given = {"a": (300.0, 9.0), "b": (500.0, 12.0), "c": (40.0, 1.0)}
    named = {
        name: Estimate(np.array([mean]), {Noise(np.array([False])): np.array([error])})
        for name, (mean, error) in given.items()
    }
    drawn = {name: Estimate(random.normal(*pair, draws)) for name, pair in given.items()}
    spread = evaluate(parse(text), drawn, draws).values.std()
    assert evaluate(parse(text), named, 1).errors == pytest.approx([spread], rel=0.01)


def test_a_proportion_agrees_with_simulation():
    random = np.random.default_rng(2)
    whole = random.poisson(2000, 100_000)
    part = random.binomial(whole, 0.3)
    estimates = (
        Estimate(np.array([it.mean()]), {Noise(np.array([False])): it.std()}) for it in (part, whole)
    )
    assert proportion(*estimates).errors == pytest.approx([(part / whole).std()], rel=0.01)


def test_us_margins_agree_with_the_reference(shared):
    studies = Path(shared) / "studies"
    expected = json.loads((studies / "expected-periods.json").read_text())["usa-margins"]["margins"]
    table = margins_table(vicinal.load(studies / "usa-margins.yaml"), 0.9)
    assert list(table) == ["id", "population", "period", *expected]
    for name, figures in expected.items():
        assert {"present": table[name].count(), "mean": table[name].mean()} == pytest.approx(
            figures, rel=1e-8
        )

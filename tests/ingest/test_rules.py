"""A study's rules, and its places' other names."""

import numpy as np
import pandas as pd
import pytest
from support.ingest import CODES, squares

from vicinal.errors import InputError
from vicinal.ingest.check import check_study

STUDY = """
boundaries: {source: m.gpkg, id: code}
tables: [{source: t.csv, id: code}]
variables: {share: {count: a, per: c, scale: 100}}
"""


def broken(files, rule, **columns):
    codes = [f"X{at:03}" for at in range(len(columns["a"]))]
    files.write(squares(codes), "m.gpkg")
    files.write(pd.DataFrame({"code": codes, **columns}).to_csv(index=False))
    found = files.run(f"{STUDY}rules: ['{rule}']")[2].broken
    return [codes.index(code) for code in found["id"][found["rule"] == rule]]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("a + b == c", [1, 3]),
        ("a <= c", [3]),
        ("c >= a", [3]),
        ("a < c", [2, 3]),
        ("c > a", [2, 3]),
        ("share <= 35", [1, 2, 3]),
    ],
)
def test_each_sign(files, rule, expected):
    assert (
        broken(files, rule, a=[10, 50, 70, 81, None], b=[31, 52, 0, 1, 3], c=[40, 100, 70, 80, 1]) == expected
    )


@pytest.mark.parametrize("step", [0.01, 0.1, 1, 5, 100])
def test_rounding_breaks_no_rule_and_one_wrong_cell_does(files, step):
    a, b = np.random.default_rng(3).uniform(100 * step, 900 * step, (2, 200))
    exact = {"a": a, "b": b, "c": a + b, "d": 100 * a / (a + b)}
    shown = {name: (np.round(it / step) * step).round(2) for name, it in exact.items()}
    shown["d"] = exact["d"].round(1)
    assert not np.allclose(shown["a"] + shown["b"], shown["c"])
    assert broken(files, "a + b == c", **shown) == broken(files, "share == d", **shown) == []
    shown["c"][7] = round(shown["a"][7] + shown["b"][7] + 2 * step, 2)
    assert broken(files, "a + b == c", **shown) == [7]


def test_check_lists_the_places(files):
    broken(files, "a <= c", a=[1, 2, 12345.5], c=[4, 5, 6])
    text = check_study(files.study(STUDY + "rules: [a <= c, a > 0]"), files.locate)
    assert "a <= c: broken (1): 'X002: 12,345.5 against 6'\n  a > 0: not broken" in text


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("a = c", "Write equality as =="),
        ("a + c", "a comparison .* is missing"),
        ("0 < a < c", "expected an operator"),
        ("1 < 2", "needs a column"),
        ("a <= shar", r"no column 'shar' \(`rules\[1\]`\).*'share'"),
    ],
)
def test_a_faulty_rule_is_named(files, rule, message):
    with pytest.raises(InputError, match=message):
        broken(files, rule, a=[1, 2, 3], c=[4, 5, 6])


def test_a_table_may_use_any_of_a_places_names(files):
    files.write(squares(fr=["Mons", "Anvers", "Spa"], nl=["Bergen", "Antwerpen", "Spa"]), "m.gpkg")
    files.write("town,x\nMons,1\nAntwerpen,2\nSpa,3\n")
    study = (
        "boundaries: {source: m.gpkg, id: code, name: fr%s}\ntables: [{source: t.csv, id: town, by_name: fr}]"
    )
    area, _, formed = files.run(study % ", other_names: [nl]")
    assert formed.dataset.values["x"].tolist() == [1, 2, 3]
    assert area.other_names().to_numpy().tolist() == [[CODES[0], "Bergen"], [CODES[1], "Antwerpen"]]
    assert not formed.left_out["column"].str.contains("other").any()
    with pytest.raises(InputError, match="Anvers"):
        files.run(study % "")
    with pytest.raises(InputError, match=r"boundaries\.other_names"):
        files.run(study % ", other_names: [german]")

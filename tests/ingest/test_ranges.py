"""Ranges, the rule that a share implies, and the rules that `init` proposes."""

import numpy as np
import pandas as pd
import pytest
import yaml
from support.ingest import squares

from vicinal.errors import InputError
from vicinal.ingest.check import check_study
from vicinal.ingest.propose.rules import _sums
from vicinal.ingest.propose.study import propose_study

UNITS = 40
CODES = [f"0{1000 + 7 * at}" for at in range(UNITS)]
RNG = np.random.default_rng(5)
PEOPLE = RNG.lognormal(9, 1, UNITS).round()
MEN = (PEOPLE * RNG.uniform(0.47, 0.51, UNITS)).round()
RATE = RNG.uniform(5, 25, UNITS).round(1)
HEAD = "boundaries: {source: m.gpkg, id: code}\ntables: [{source: t.csv, id: code}]\n"


def altered(values, **changes):
    values = values.copy()
    for at, value in changes.items():
        values[int(at[1:])] = value
    return values


def write(files, columns):
    table = pd.DataFrame({"code": CODES, **columns}).to_csv(index=False, float_format="%.10g")
    return files.write(squares(CODES), "m.gpkg"), [files.write(table, "t.csv")]


def broken(files, study):
    rows = files.run(study)[2].broken
    return [(CODES.index(row.id), row.rule, row.variable) for row in rows.itertuples()]


def test_a_range_is_two_rules_and_a_unit_is_none(files):
    write(files, {"rate": altered(RATE, _1=121, _2=-0.1, _3=100, _4=0, _5=np.nan)})
    study = HEAD + "variables: {poverty: {value: rate, unit: '%%'%s}}"
    assert broken(files, study % "") == []
    study %= ", range: {min: 0, max: 100}"
    assert broken(files, study) == [(2, "poverty >= 0", "poverty"), (1, "poverty <= 100", "poverty")]
    assert "poverty <= 100: broken (1): '01007: 121 against 100'" in check_study(
        files.study(study), files.locate
    )


def test_a_range_allows_for_rounding(files):
    write(files, {"a": altered(RATE, _1=33.4, _2=33.5)})
    study = HEAD + "variables: {x: {value: a, scale: 3, range: {max: 100.1}}}"
    assert broken(files, study) == [(2, "x <= 100.1", "x")]


@pytest.mark.parametrize(("limits", "message"), [("{}", "needs `min`"), ("{min: 2, max: 1}", "swap")])
def test_a_faulty_range_is_named(files, limits, message):
    with pytest.raises(InputError, match=message):
        files.study(HEAD + f"variables: {{x: {{value: a, range: {limits}}}}}")


@pytest.mark.parametrize(
    ("share", "model", "breaks"),
    [(0.3, "", True), (0.01, ", model: share", True), (0.01, "", False), (0.3, ", model: events", False)],
)
def test_only_a_share_implies_a_rule(files, share, model, breaks):
    write(files, {"a": altered((share * PEOPLE).round(), _3=PEOPLE[3] + 1), "n": altered(PEOPLE, _9=0)})
    study = HEAD + f"variables: {{x: {{count: a, per: n{model}}}}}"
    assert broken(files, study) == [(3, "a <= n", "x"), (9, "a <= n", "x")] * breaks


def test_a_broken_sum_names_the_figure_that_is_out_of_line(files):
    columns = {"men": altered(MEN, _1=MEN[1] // 10), "women": altered(PEOPLE - MEN, _2=0)}
    write(files, columns | {"all": altered(PEOPLE, _3=10 * PEOPLE[3])})
    study = HEAD + "population: all\nvariables: {male: {count: men, per: all}}\nrules: [men + women == all]"
    assert [(at, name) for at, _, name in broken(files, study)] == [(1, "male"), (2, ""), (3, "population")]


@pytest.mark.parametrize(
    ("name", "values", "proposed"),
    [
        ("Poverty (%)", RATE, True),
        ("pct_poor", altered(RATE, _1=121, _2=-99), True),
        ("Poverty (%)", altered(RATE, _1=121, _2=130, _3=140), False),
        ("Population change (%)", RATE, False),
        ("Gross enrolment (%)", RATE + 70, False),
        ("Enrolment (%)", altered(RATE + 75, _1=102), False),
        ("Prices (%)", altered(RATE - 5, _1=-0.4), False),
        ("Mean age", RATE, False),
        ("poverty_rate", altered(RATE, _1=121), True),
        ("Birth rate", RATE, False),
        ("Share per 1,000", RATE, False),
    ],
)
def test_init_proposes_a_range_for_a_percentage(files, name, values, proposed):
    (spec,) = yaml.safe_load(propose_study(*write(files, {name: values})))["variables"].values()
    assert spec.get("range") == ({"min": 0, "max": 100} if proposed else None)


@pytest.mark.parametrize("wrong", [0, 2, 3])
@pytest.mark.parametrize("names", [("men", "women"), ("Men, all ages", "Women's total")])
def test_init_proposes_a_sum_that_few_places_break(files, wrong, names):
    men = MEN + 40 * (np.arange(UNITS) < wrong)
    columns = {"population": PEOPLE, names[0]: men, "rate": RATE, names[1]: PEOPLE - MEN}
    text = propose_study(*write(files, columns))
    assert len(yaml.safe_load(text).get("rules", [])) == (wrong < 3)
    assert [at for at, *_ in broken(files, text)] == list(range(wrong % 3))


def test_init_drops_what_an_earlier_period_does_not_bear_out(files):
    area, _ = write(files, {})
    now = pd.DataFrame(
        {"code": CODES, "population": PEOPLE, "men": MEN, "women": PEOPLE - MEN, "x (%)": RATE}
    )
    for before, holds in ((now, True), (now.assign(men=MEN - 9, **{"x (%)": RATE + 90}), False)):
        table = pd.concat([before.assign(year=2020), now.assign(year=2021)]).to_csv(index=False)
        text = propose_study(area, [files.write(table, "t.csv")])
        assert "\nperiods:" in text
        assert ("rules:" in text, "range:" in text) == (holds, holds)


def sums(*columns):
    return list(_sums(np.column_stack([*columns, np.full(len(columns[0]), 100)])))


def test_sums_are_found_through_rounding_and_none_twice():
    parts = np.random.default_rng(1).dirichlet(np.ones(5), 200).T
    assert sums(*(100 * parts).round(1)) == [((0, 1, 2, 3, 4), 5)]
    a, b, c = (9000 * parts[:3]).round()
    assert sums(a, b, a + b, c, a + b + c) == [((0, 1), 2), ((2, 3), 4)]


@pytest.mark.parametrize("places", [10, 15, 40, 500])
@pytest.mark.parametrize("mean", [0.05, 1, 5, 50])
def test_no_sum_on_coincidence(places, mean):
    rng = np.random.default_rng(places)
    for _ in range(5):
        sizes = rng.lognormal(0, 0.7, places)
        counts = rng.poisson(mean * sizes * rng.uniform(0.3, 2, (12, 1))).astype(float)
        assert sums(*counts, counts[0]) == []

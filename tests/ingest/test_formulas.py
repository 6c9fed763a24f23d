import numpy as np
import pytest
from support.ingest import listed, places

from vicinal.errors import InputError
from vicinal.ingest.arithmetic import Estimate, evaluate
from vicinal.ingest.variables import form_variables
from vicinal.study.formula import Parser, parse
from vicinal.study.sources import Variable

TEXT = "code,young,old,adults,all ages,pop-2020,pop\n"
TEXT += "01001,10,20,60,90,1,5\n01002,5,5,0,10,2,6\n01003,1,s,0,8,3,7\n"
MERGER = {"walk": "old,new\n9,01001\n8,01001\n", "coverage": 0.3}


def form(files, variables, text=TEXT, **keys):
    specs = {name: Variable(**given) for name, given in variables.items()}
    return form_variables(places(), [files.join(text, **keys)], None, specs).dataset


def test_arithmetic_agrees_with_pythons():
    random = np.random.default_rng(0)
    named = {name: random.uniform(1, 9, 4) for name in "abc"}

    def text(depth):
        if not depth:
            return random.choice(
                ["a", "b", "c", "2.5", "-a", "b**2", "-c**-2", "sqrt(a)", "log(b)", "abs(-c)"]
            )
        written = f"{text(depth - 1)} {random.choice(list('+-*/'))} {text(random.integers(depth))}"
        return f"({written})" if random.random() < 0.4 else written

    estimates = {name: Estimate(values) for name, values in named.items()}
    for formula in (text(4) for _ in range(200)):
        with np.errstate(all="ignore"):
            right = eval("a * 0 + " + formula, {"sqrt": np.sqrt, "log": np.log, "abs": abs}, named)
        if np.abs(right).max() < 1e9:
            assert evaluate(parse(formula), estimates, 4).values == pytest.approx(right), formula


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("__import__('os')", "no function '__import__'"),
        ("a[0]", "character 2, after 'a': expected an operator, not '\\['"),
        ("a if b else c", "expected an operator, not 'if'"),
        ("sqr(a)", "Did you mean 'sqrt'"),
        ("all ages / 2", "in quotes"),
        ("a * 0,5", "decimal point"),
        ("(a + b", "character 1: the bracket is never closed"),
        ("a +", "a name or a number is missing"),
        ("'a + b", "Close the quotes"),
        ("a ^ 11", "from -10 to 10"),
        ("a ^ b", "a power must be a number"),
        ("a ^ 9 ^ 9", "expected an operator"),
        ("a * 1e999", "too large"),
        ("(" * 21 + "a" + ")" * 21, "20 deep"),
        ("a+" * 2000 + "a", "at most 4,000"),
        ("2020 / 2010", "needs a column"),
    ],
    ids=lambda text: text[:20],
)
def test_a_faulty_formula_is_refused_with_the_study(files, formula, message):
    with pytest.raises(InputError, match=f"(?s)variables.x.formula.*{message}"):
        files.study(f'{{boundaries: {{source: m, id: code}}, variables: {{x: {{formula: "{formula}"}}}}}}')


def test_the_longest_formula_is_evaluated():
    assert evaluate(parse("a+" * 1999 + "a"), {"a": Estimate(np.ones(1))}, 1).values == [2000]


def test_the_parser_can_read_a_comparison():
    parser = Parser("men + women <= 'all ages'")
    sides = parser.expression(), parser.take("==", "<="), parser.expression()
    assert sides == (parse("men + women"), "<=", "all ages")


def test_columns_and_earlier_variables(files):
    variables = {
        "load": {"formula": "(young + old) / adults", "scale": 100},
        "twice": {"formula": "2 * load - `all ages` + 'pop-2020'"},
        "share": {"count": "young + old", "per": "young + old + adults"},
    }
    dataset = form(files, variables)
    assert listed(dataset.values["load"]) == [50, None, None]
    assert listed(dataset.values["twice"]) == [11, None, None]
    assert list(dataset.variables["no_base"]) == [1, 0, 0]
    assert dataset.models == {"share": "share"}
    assert listed(dataset.counts["share"]) == [30, 10, None]
    assert listed(dataset.bases["share"]) == [90, 10, None]


@pytest.mark.parametrize(
    "formula", ["1 / (1 / a)", "log(a)", "sqrt(a - 1)", "a ^ -1", "(1 / a) ^ 0", "1 / (0.1 + 0.2 - 0.3 + a)"]
)
def test_what_is_undefined_is_missing(formula):
    assert np.isnan(evaluate(parse(formula), {"a": Estimate(np.zeros(1))}, 1).values).all()


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"x": {"formula": "yuong / old"}}, "'yuong' \\(`variables.x.formula`\\).*Did you mean 'young'"),
        ({"x": {"formula": "y + 1"}, "y": {"value": "old"}}, "'y', which is not formed yet"),
        ({"x": {"formula": "pop-2020 / old"}}, "both a column and arithmetic"),
        ({"old": {"value": "old", "per": "pop"}, "x": {"formula": "2 * old"}}, "a column and an earlier"),
        ({"x": {"count": "old", "per": "pop-2021"}}, "no column 'pop-2021'"),
        ({"x": {"count": "young - old", "per": "pop"}}, "'young - old'.*negative for '01001'"),
        ({"x": {"value": "young + old"}}, "as a `formula`"),
        ({"x": {"formula": "(((old ^ 10) ^ 10) ^ 10)"}}, "too large"),
    ],
)
def test_names_in_doubt_are_refused(files, variables, message):
    with pytest.raises(InputError, match=message):
        form(files, variables, "\n".join(TEXT.splitlines()[:3]))


def test_columns_are_merged_before_the_formula(files):
    text = "code,a,b,median\n9,1,9,5\n8,30,60,7\n01002,1,1,1\n"
    dataset = form(files, {"x": {"formula": "1 - 100 * a / (a + b)"}}, text, **MERGER)
    assert listed(dataset.values["x"]) == [-30, -49, None]
    for formula, column in {"a - b": "a", "a * b / a": "a", "median / b": "median"}.items():
        with pytest.raises(InputError, match=f"nothing shows that '{column}' can be summed"):
            form(files, {"x": {"formula": formula}}, text, **MERGER)

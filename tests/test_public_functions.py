"""Each public function documents its parameters and result, and has an example. pytest runs those in src."""

import doctest
import inspect
import re

import pytest

import vicinal
from vicinal import stein

PUBLIC = [getattr(module, name) for module in (vicinal, vicinal.plot, stein) for name in module.__all__]
METHODS = [method for name, method in vars(stein.Stein).items() if not name.startswith("_")]
FUNCTIONS = [*filter(inspect.isfunction, PUBLIC), vicinal.Dataset.of, *METHODS]


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_a_public_function_is_documented(function):
    text = inspect.getdoc(function)
    prose = text.partition(">>>")[0]
    # A parameter is quoted, or heads an entry, alone or with others.
    heads = re.findall(r"^ *(\w+(?:, \w+)*)(?: ?:|$)", prose, re.MULTILINE)
    named = {*re.findall(r"`(\w+)[`=]", prose), *", ".join(heads).split(", ")}
    assert set(inspect.signature(function).parameters) - {"self"} <= named
    assert re.search(r"\bReturns\b", prose)
    examples = doctest.DocTestParser().get_examples(text)
    assert any(f"{function.__name__}(" in it.source for it in examples)
    assert any(it.want for it in examples)
    assert not any(it.options.get(doctest.SKIP) for it in examples)

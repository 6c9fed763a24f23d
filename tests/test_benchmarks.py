"""The timed cases reach into the package, and must keep up with it."""

from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
STAGES = sorted(path.stem for path in ROOT.glob("benchmarks/cases/[a-z]*.py") if path.stem != "stein")


@pytest.mark.parametrize("stage", STAGES)
def test_our_side_of_each_case_runs(stage, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    scene = import_module("benchmarks.scenes").generated(300)
    # A case's files last only until the next is asked for.
    results = [case.ours.function() for case in import_module(f"benchmarks.cases.{stage}").cases(scene)]
    assert results

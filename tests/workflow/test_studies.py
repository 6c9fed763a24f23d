"""Real studies, from the offices' files to a release, against values computed with pandas and esda."""

import json

import pandas as pd
import pytest
from support.shared import CHECKOUT
from support.studies import command, tables_of

from vicinal.release.folders import Release

STUDIES = [
    "france",
    "netherlands",
    "italy",
    "usa",
    "belgium-raw",
    "belgium",
    "wallonia",
    "belgium-merged",
    "germany",
]
# A few pairs of shapes on these maps lie almost exactly a metre apart.
BORDERLINE_PAIRS = {"france": 10, "italy": 10, "usa": 10}


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_runs_unedited_and_agrees_with_the_expected_values(shared, tmp_path, name):
    expected = json.loads((shared / "studies/expected.json").read_text())[name]
    study = shared / "studies" / f"{name}.yaml"
    command("vicinal", "run", study, cwd=tmp_path)
    latest = tmp_path / "results" / name / "latest"
    units, neighbours, tests = (
        pd.read_csv(Release(latest).path_of(table), dtype={"id": str, "neighbour": str, "region": str})
        for table in ("units", "neighbours", "autocorrelation")
    )
    assert name != "france" or sum(path.stat().st_size for path in latest.rglob("*")) <= 64 * 2**20
    tests = tests.set_index(["variable", "test"])
    assert len(units) == expected["polygons"]
    assert len(neighbours) / 2 == pytest.approx(expected["pairs"], abs=BORDERLINE_PAIRS.get(name, 0))
    tolerance = 1e-8 if len(neighbours) / 2 == expected["pairs"] else 1e-3
    for variable, values in expected["variables"].items():
        assert units[variable].count() == values["present"]
        assert units[variable].mean() == pytest.approx(values["mean"], rel=1e-6)
        for test in {"moran", "rank_moran"} & values.keys():
            assert tests.loc[(variable, test), "n"] == values["n"]
            assert tests.loc[(variable, test), "statistic"] == pytest.approx(values[test], abs=tolerance)
    if name == "wallonia":
        arguments = ["--snakefile", CHECKOUT / "Snakefile", "--cores", 1, "--configfile", study]
        command("snakemake", *arguments, "--config", "output=plain", cwd=tmp_path)
        assert tables_of(tmp_path / "plain/latest") == tables_of(latest)

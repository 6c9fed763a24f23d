"""After a revision, only the revised variable is tested again, and the release is that of a whole run."""

import shutil
from dataclasses import replace

import pandas as pd
import pytest

from vicinal.data.dataset import Dataset
from vicinal.pipeline.reuse import variable_digests


def revise(project):
    project.edit_table(
        "money.csv", lambda table: table.assign(income=table["income"].mask(table.index == 5, 24_321))
    )


def test_the_tables_are_those_of_a_run_from_nothing(project):
    def tables():
        relative = ("changes.csv", "suspects.csv")
        return {it.name: it.read_bytes() for it in project.latest.glob("tables/*") if it.name not in relative}

    before = tables()
    revise(project)
    project.vicinal("run")
    reused = tables()
    shutil.rmtree(project.output)
    project.vicinal("run")
    assert reused == tables() and reused["local_moran.csv"] != before["local_moran.csv"]


@pytest.mark.parametrize(("seed", "marked"), [(None, {"seniors", "noise"}), (7, set())])
def test_only_unchanged_work_is_taken_over(project, seed, marked):
    [path] = project.output.glob("work/autocorrelation-*/tables/local_moran.parquet")
    pd.read_parquet(path).assign(permutations=-1).to_parquet(path, index=False)
    revise(project)
    if seed:
        project.edit(lambda study: study.update(seed=seed))
    project.vicinal("run", "--", "--until", "autocorrelation")
    [new] = set(project.output.glob("work/autocorrelation-*/tables/local_moran.parquet")) - {path}
    assert set(pd.read_parquet(new).query("permutations == -1")["variable"]) == marked


def test_a_digest_follows_its_own_variable_and_what_all_share():
    values = pd.DataFrame({"a": [1.0, 2, 3], "b": [4.0, 5, 6]}, list("xyz"))
    dataset = Dataset.of(values, values["b"] * 100)

    def changed(other, setting=0):
        old, new = variable_digests(dataset, "ab", 0), variable_digests(other, "ab", setting)
        return [name for name in old if old[name] != new[name]]

    assert changed(replace(dataset)) == []
    for part in ("values", "counts", "bases", "errors", "denominators"):
        assert changed(
            replace(dataset, **{part: values.assign(a=[1.0, 2, 4])[["a", "b"][: 1 + (part == "values")]]})
        ) == ["a"]
    assert changed(dataset.described(transform={"b": "log"})) == ["b"]
    assert changed(dataset, setting=1) == changed(replace(dataset, population=values["b"])) == ["a", "b"]
    assert changed(replace(dataset, places=dataset.places.assign(region=list("nns")))) == ["a", "b"]

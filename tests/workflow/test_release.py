"""What a run publishes, by each way of starting it."""

import json
import os
import shutil

import geopandas as gpd
import pandas as pd
import pytest
from support.releases import holds
from support.shared import CHECKOUT
from support.studies import WILD_PLACE, command, rules_in, tables_of, write_project

from vicinal import open_release
from vicinal.files import sha256_of
from vicinal.release.folders import Release

PROMISED = {
    "units": "id name region population",
    "variables": "variable label unit n transform adjustment reason",
    "join": "table id status",
    "neighbours": "id neighbour weight",
    "outliers": "id method score status reason p_value log_bayes_factor kind driver",
    "autocorrelation": "variable test n statistic expected p_normal p_randomisation p_permutation q_value "
    "reason",
    "resistance": "variable test search units p_before p_after",
    "witnesses": "variable test search id old_value new_value",
    "local_moran": "id variable statistic p_value q_value cluster",
    "correlation": "variable income noise seniors",
    "correlation_unscreened": "variable income noise seniors",
    "similar": "id similar_id order distance differs_most reason",
    "similar_differences": "id variable order value similar_value gap",
    "covariance": "variable income noise seniors",
    "eigenvalues": "rank sample cleaned",
    "sensitivity": "subject variable id setting holds",
    "noise": "variable check id value",
    "changes": "kind variable id old new cause",
}


def test_a_release_holds_what_is_promised(published):
    for name, columns in PROMISED.items():
        assert set(columns.split()) <= set(published.table(name)), name
    for name in ("report.html", "report.pdf", "tables.xlsx", "units.gpkg", "weights.gal"):
        assert (published.latest / name).stat().st_size > 0
    assert len(list(published.latest.glob("regions/*.html"))) == 2
    assert Release(published.latest).damaged_files() == []
    assert not any(path.stat().st_mode & 0o222 for path in published.latest.rglob("*") if path.is_file())


def test_the_data_package_is_true_of_every_table(published):
    resources = json.loads((published.latest / "datapackage.json").read_text())["resources"]
    assert {published.latest / it["path"] for it in resources} == set(published.latest.glob("tables/*"))
    for resource in resources:
        table, schema = published.table(resource["name"]), resource["schema"]
        assert list(table) == [field["name"] for field in schema["fields"]]
        assert all(field["description"] for field in schema["fields"])
        if keys := schema.get("primaryKey"):
            assert not table.duplicated(keys).any(), resource["name"]


def test_the_wrong_cell_is_named_and_the_pattern_survives_it(published):
    place = published.table("outliers").set_index(["method", "id"]).loc["conditional", WILD_PLACE]
    assert (place["status"], place["driver"], place["likely_error"]) == ("outlier", "income", True)
    verdicts = published.table("verdicts").set_index("variable")
    assert verdicts["verdict"].to_dict() == {
        "income": "clustered",
        "noise": "no_evidence",
        "seniors": "clustered",
    }
    assert verdicts.loc["income", "classic_verdict"] == "no_evidence"
    assert published.table("culprits").query("variable == 'income'")["id"].tolist() == [WILD_PLACE]
    variables = published.table("variables").set_index("variable")
    assert (variables.loc["income", "label"], variables.loc["seniors", "unit"]) == ("Income", "%")


def test_plain_snakemake_on_shuffled_rows_and_one_core_gives_the_same_bytes(published, tmp_path):
    project = write_project(tmp_path)
    for name in ("people.csv", "money.csv"):
        project.edit_table(name, lambda table: table.sample(frac=1, random_state=1))
    gpd.read_file(tmp_path / "map.gpkg").sample(frac=1, random_state=2).to_file(tmp_path / "map.gpkg")
    arguments = ["--snakefile", CHECKOUT / "Snakefile", "--cores", 1, "--configfile", "study.yaml"]
    command("snakemake", *arguments, cwd=tmp_path)
    assert tables_of(tmp_path / "results/study/latest") == tables_of(published.latest)
    assert rules_in(command("snakemake", *arguments, cwd=tmp_path).stderr) == set()

    (tmp_path / "results/study/latest").unlink()
    command("snakemake", *arguments, cwd=tmp_path)
    assert len(list(tmp_path.glob("results/study/releases/*"))) == 1
    assert (tmp_path / "results/study/latest/report.html").exists()


def test_another_workflow_imports_ours_as_a_module(published, tmp_path):
    write_project(tmp_path / "census")
    example = (CHECKOUT / "docs/operations.md").read_text().split("```snakemake\n")[1].split("```")[0]
    (tmp_path / "Snakefile").write_text(example)
    command("snakemake", "--cores", 2, cwd=tmp_path)
    assert tables_of(tmp_path / "results/census/latest") == tables_of(published.latest)
    assert (tmp_path / "verdicts.csv").read_bytes() == tables_of(published.latest)["verdicts.csv"]


def test_a_release_is_reproduced_after_its_sources_are_gone(project, tmp_path):
    for name in ("map.gpkg", "people.csv", "money.csv", "study.yaml"):
        (project.folder / name).unlink()
    done = command("vicinal", "reproduce", project.output / "latest", "--output", tmp_path / "again")
    assert "same bytes" in done.stdout
    assert tables_of(tmp_path / "again/latest") == tables_of(project.latest)

    provenance = json.loads((project.latest / "provenance.json").read_text())
    (project.latest / "tables/units.csv").unlink()
    (project.latest / "tables/units.csv").write_text("edited")
    done = command("vicinal", "reproduce", project.latest, "--output", tmp_path / "again", expect=2)
    assert "not as published" in done.stderr
    provenance["files"]["tables/units.csv"] = sha256_of(project.latest / "tables/units.csv")
    (project.latest / "provenance.json").unlink()
    (project.latest / "provenance.json").write_text(json.dumps(provenance))
    done = command("vicinal", "reproduce", project.latest, "--output", tmp_path / "again", expect=1)
    assert "units.csv" in done.stderr

    next(project.output.glob("inputs/*/money.csv")).write_text("altered")
    done = command("vicinal", "reproduce", project.latest, "--output", tmp_path / "again", expect=2)
    assert "money.csv is missing or altered" in done.stderr


def misspell_key(project):
    project.edit(lambda study: study.update(wieghts={}))


def remove_crs(project):
    gpd.read_file(project.folder / "map.gpkg").set_crs(None, allow_override=True).to_file(
        project.folder / "map.gpkg"
    )


BAD_INPUTS = {
    "missing file": (
        lambda project: (project.folder / "money.csv").unlink(),
        ["money.csv", "Check the path"],
    ),
    "unknown key": (misspell_key, ["study.yaml", "wieghts", "'weights'"]),
    "missing column": (
        lambda project: project.edit_table(
            "money.csv", lambda table: table.rename(columns={"income": "incomes"})
        ),
        ["'income'", "incomes"],
    ),
    "duplicate codes": (
        lambda project: project.edit_table("money.csv", lambda table: table.iloc[[0, *range(len(table))]]),
        ["money.csv", "u000000", "aggregate"],
    ),
    "poor coverage": (
        lambda project: project.edit_table("money.csv", lambda table: table.head(40)),
        ["money.csv", "min_coverage"],
    ),
    "no crs": (remove_crs, ["map.gpkg", "crs"]),
}


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
@pytest.mark.parametrize("fault", BAD_INPUTS)
def test_bad_input_exits_2_with_its_remedy_and_leaves_the_release(project, fault):
    before, (spoil, words) = project.latest, BAD_INPUTS[fault]
    spoil(project)
    message = project.vicinal("run", expect=2).stderr
    assert [word for word in words if word not in message] == [], message
    assert "Traceback" not in message
    assert project.latest == before
    assert project.releases() == [before.name]
    assert (project.status["outcome"], project.status["exit_code"]) == ("failed", 2)


@pytest.mark.parametrize("fault", ["unknown key", "duplicate codes"])
def test_plain_snakemake_also_exits_2(project, fault):
    spoil, words = BAD_INPUTS[fault]
    spoil(project)
    arguments = ["--snakefile", CHECKOUT / "Snakefile", "--cores", 1, "--configfile", "study.yaml"]
    done = command("snakemake", *arguments, "--config", "output=out", cwd=project.folder, expect=2)
    assert words[1] in done.stderr.splitlines()[-1]


def test_several_configuration_files_keep_their_codes_as_written(tmp_path):
    write_project(tmp_path)
    (tmp_path / "more.yaml").write_text("output: there\ntitle: NO\nboundaries: {where: {code: 01000}}\n")
    arguments = ["--configfile", "study.yaml", "more.yaml", "--config", "seed=5", "--cores", 1]
    done = command("snakemake", "--snakefile", CHECKOUT / "Snakefile", *arguments, cwd=tmp_path, expect=2)
    assert "01000" in done.stderr.splitlines()[-1]
    study = json.loads((tmp_path / "there/work/plan.json").read_text())["study"]
    assert (study["title"], study["boundaries"]["where"], study["seed"]) == ("NO", {"code": "01000"}, 5)


def test_init_prints_a_study_that_check_accepts_from_anywhere(tmp_path):
    write_project(tmp_path / "downloads")
    study = command(
        "vicinal", "init", "map.gpkg", "people.csv", "money.csv", cwd=tmp_path / "downloads"
    ).stdout
    (tmp_path / "study.yaml").write_text(study)
    audit = command("vicinal", "check", tmp_path / "study.yaml").stdout
    assert all(word in audit for word in ("people.csv", "money.csv", "income", "81"))


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_release_is_followed_by_one_of_the_other_format(tmp_path, version):
    stored = shutil.copytree(CHECKOUT / f"tests/release/format-{version}", tmp_path / "stored", symlinks=True)
    project = write_project(tmp_path / "project")
    project.edit(lambda study: study.update(compress=version == 1))
    stored.rename(project.output)
    first = Release(project.latest)
    assert first.provenance["format_version"] == version
    assert first.damaged_files() == []
    project.edit_table("money.csv", lambda table: table.assign(noise=table["noise"] + (table.index == 2)))
    done = project.vicinal("refresh")
    assert done.stdout.endswith(f"out/releases/{project.latest.name}/report.html\n")
    assert Release(project.latest).provenance["previous"] == first.id
    revised = project.table("changes").query("kind == 'value'")
    assert revised[["variable", "id"]].to_numpy().tolist() == [["noise", "u000002"]]
    second = open_release(project.latest)
    assert second.provenance["format_version"] == 3 - version
    assert (project.latest / "tables/outliers.csv.gz").exists() == (version == 1)
    assert second.has_table_of(first, f"tables/{first.path_of('neighbours').name}")
    assert not second.has_table_of(first, f"tables/{first.path_of('local_moran').name}")
    assert len(second.units) == len(second.tables["expected"]) == 81
    package = json.loads((project.latest / "datapackage.json").read_text())
    assert all((project.latest / it["path"]).exists() for it in package["resources"])
    command("vicinal", "prune", project.output, "--keep", 1)
    assert project.releases() == [project.latest.name]


def test_withdrawn_values_are_in_no_file_of_the_next_release(project):
    """An income, a population with the rate that rests on it, and a whole place."""
    units = project.table("units").set_index("id")
    secrets = [int(units.loc[WILD_PLACE, "income"]), int(units.loc["u000010", "population"])]
    secrets.append(int(units.loc["u000080", "income"]))
    assert all(holds(project.latest / "report.html", secret) for secret in secrets)
    for name, column, code in (("money.csv", "income", WILD_PLACE), ("people.csv", "residents", "u000010")):
        table = pd.read_csv(project.folder / name, index_col="code")
        table[column] = table[column].mask(table.index == code)
        table.to_csv(project.folder / name)
    gpd.read_file(project.folder / "map.gpkg")[:80].to_file(project.folder / "map.gpkg")
    project.vicinal("refresh")
    files = [path for path in project.latest.rglob("*") if path.is_file()]
    assert [(path.name, secret) for path in files for secret in secrets if holds(path, secret)] == []
    changed = project.table("changes").query("kind.str.startswith('value')")
    assert sorted(changed["variable"]) == ["income", "population", "seniors"]
    assert changed["old"].isna().all()
    assert "3 values are no longer given" in (project.latest / "report.html").read_text()


def test_plain_snakemake_refuses_the_folder_of_another_study(project):
    shutil.copytree(project.folder, project.folder / "b", ignore=shutil.ignore_patterns("out"))
    project.vicinal("run")
    (project.folder / "b/money.csv").write_text("code,income,noise")
    arguments = ["--snakefile", CHECKOUT / "Snakefile", "--cores", 1, "--configfile", "b/study.yaml"]
    done = command("snakemake", *arguments, "--config", "output=out", cwd=project.folder, expect=2)
    assert "another study" in done.stderr


def test_help_loads_no_numerical_library():
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    imported = command("vicinal", "--help", env=environment).stderr
    assert [name for name in ("numpy", "snakemake", "pydantic") if f" {name}\n" in imported] == []
    assert " typer\n" in imported

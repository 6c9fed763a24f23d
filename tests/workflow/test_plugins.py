"""Analyses from outside the installation."""

import json
import os
import re
import shutil

import geopandas as gpd
import numpy as np
import pytest
from support.shared import CHECKOUT
from support.studies import SIDE, Project, command, rules_in, write_example_plugin

import vicinal
from vicinal.errors import InputError
from vicinal.release.folders import Release

LAST = {"suspects", "provenance", "report", "pdf", "csv_files", "exports", "publish"}
# It reads the example's table, and imports a module that lies beside it.
SECOND = """
from vicinal.plugin import VARIABLE, Analysis, Column, Table
from reduction import widest

def run(gaps, verdicts, seed):
    return {"spans": widest(gaps).to_frame("span").assign(seed=seed)}

columns = [VARIABLE, Column("span", float), Column("seed", int)]
ANALYSIS = Analysis("spans", run, [Table("spans", "The widest gaps.", columns)])
"""
MINIMAL = """
from vicinal.plugin import *
def run({parameters}): return {result}
ANALYSIS = Analysis({name!r}, run, [Table({table!r}, "", [ID])])
"""


def minimal(name="mine", table="mine", parameters="dataset", result="{}"):
    return MINIMAL.format(**locals())


def options(project):
    return ["--plugin", project.folder / "spans.py", "--plugin", project.folder / "gaps.py"]


def pending(project):
    return rules_in(project.vicinal("run", *options(project), "--", "-n").stdout)


@pytest.fixture(scope="module")
def first(published, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins") / "l'étude, étendue"
    project = Project(shutil.copytree(published.folder, folder, symlinks=True))
    write_example_plugin(folder)
    (folder / "spans.py").write_text(SECOND)
    (folder / "reduction.py").write_text("def widest(gaps): return gaps.groupby('variable')['gap'].max()\n")
    project.edit(lambda study: study.update(gaps={"min_neighbours": 4}))
    project.vicinal("run", *options(project))
    return project


@pytest.fixture
def extended(first, tmp_path):
    return Project(shutil.copytree(first.folder, tmp_path / "moved", symlinks=True))


def test_the_manuals_example_gets_its_rule_tables_and_section(first):
    assert len((first.folder / "gaps.py").read_text().splitlines()) < 60
    assert first.rules_run == {"gaps", "spans"} | LAST
    income = first.table("units")["income"].to_numpy().reshape(SIDE, SIDE)
    gaps = first.table("gaps").query("variable == 'income'")["gap"].to_numpy().reshape(SIDE, SIDE)
    assert gaps[2, 6] == pytest.approx(income[2, 6] - (income[1:4, 5:8].sum() - income[2, 6]) / 8)
    assert np.isnan(gaps).sum() == 4
    assert first.table("spans").set_index("variable").loc["income"].tolist() == [np.nanmax(gaps), 1]
    page = (first.latest / "report.html").read_text()
    assert "Income: the widest gap is in Town 40." in page
    assert "The widest gaps. See tables/spans.csv." in page
    assert "tables/gaps.csv" in (first.latest / "datapackage.json").read_text()
    plugins = Release(first.latest).provenance["plugins"]
    assert f"gaps.py (checksum {plugins['gaps']['hash']})" in page
    assert str(first.folder) not in json.dumps(Release(first.latest).provenance, ensure_ascii=False)


def test_an_edit_reruns_what_it_reaches(extended):
    assert "Nothing changed" in extended.vicinal("refresh", *options(extended)).stdout
    (extended.folder / "messages").mkdir()
    example = extended.folder / "gaps.py"
    with (extended.folder / "reduction.py").open("a") as file:
        file.write("# edited\n")
    assert pending(extended) == {"spans"} | LAST

    example.write_text(re.sub(r"    messages = \{.*?\n    \}\n", "", example.read_text(), flags=re.DOTALL))
    (extended.folder / "messages/en.toml").write_text('title = "Steps"\nwidest = "{place}"')
    extended.vicinal("run", *options(extended))
    assert extended.rules_run == {"gaps", "spans"} | LAST
    assert "plugin gaps" in extended.table("changes").query("kind == 'software'").to_csv()
    (extended.folder / "messages/en.toml").write_text('title = "Jumps"\nwidest = "{place}"')
    assert pending(extended) == LAST


def test_an_analysis_that_cannot_apply_says_why_and_fails_nothing(extended):
    extended.edit(lambda study: study.update(gaps={"min_neighbours": 9}))
    extended.vicinal("run", *options(extended))
    assert extended.table("gaps").empty
    assert list(extended.table("spans")) == ["variable", "span", "seed"]
    page = (extended.latest / "report.html").read_text()
    assert "“spans” was not carried out: no place has enough neighbours." in page
    assert "Gaps with the neighbours" not in page


def test_reproducing_needs_the_plugins(first, tmp_path):
    again = ["reproduce", first.latest, "--output", tmp_path / "again"]
    assert "plugin spans.py" in command("vicinal", *again, cwd=first.folder, expect=2).stderr
    shutil.copytree(first.output, tmp_path / "again", ignore=shutil.ignore_patterns("releases", "latest"))
    assert "same bytes" in command("vicinal", *again, *options(first)).stdout


def test_plain_snakemake_and_a_module_take_plugins(extended):
    config = ["plugins=[spans.py,gaps.py]"]
    assert rules_in(extended.snakemake("-n", config=config).stdout) == set()
    extended.snakemake("--lint", config=config)
    extended.edit(lambda study: study.update(gaps={"min_neighbours": 2}))
    example = (CHECKOUT / "docs/operations.md").read_text().split("```snakemake\n")[1].split("```")[0]
    example = example.replace('"census/study.yaml"', '"study.yaml", "plugins": ["spans.py", "gaps.py"]')
    (extended.folder / "Snakefile").write_text(example.replace("results/census", "out"))
    done = command("snakemake", "--cores", 1, cwd=extended.folder)
    assert "census_gaps" in rules_in(done.stderr)
    assert extended.table("gaps")["gap"].notna().all()


def test_an_installed_package_is_found_with_its_own_modules(project, tmp_path):
    (package := tmp_path / "site/areas").mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "units.py").write_text("HECTARE = 1e4\n")
    (package / "analysis.py").write_text(
        minimal(parameters="geometry", result="{'mine': (geometry.area / HECTARE).to_frame('area')}")
        .replace("[ID]", "[ID, Column('area', float)]")
        .replace("def run", "from .units import HECTARE\ndef run")
    )
    (about := tmp_path / "site/areas-2.dist-info").mkdir()
    (about / "METADATA").write_text("Name: areas\nVersion: 2\n")
    (about / "entry_points.txt").write_text("[vicinal.analyses]\nmine = areas.analysis\n")
    environment = os.environ | {"PYTHONPATH": str(package.parent)}
    project.vicinal("run", env=environment)
    expected = gpd.read_file(project.folder / "map.gpkg").area / 1e4
    np.testing.assert_allclose(project.table("mine")["area"], expected)
    assert Release(project.latest).provenance["plugins"]["mine"]["source"] == "areas 2"
    (package / "units.py").write_text("HECTARE = 10_000\n")
    assert project.rules_pending(env=environment) == {"mine"} | LAST


def test_a_study_cannot_load_code(project):
    (project.folder / "code.py").write_text(f"open({str(project.folder / 'ran')!r}, 'w')")
    project.edit(lambda study: study.update(plugins=["code.py"]))
    (project.folder / "Snakefile").write_text(
        f'configfile: "study.yaml"\nmodule census:\n    snakefile: "{CHECKOUT}/Snakefile"\n'
        "    config: config\nuse rule * from census\n"
    )
    refusals = [
        project.vicinal("run", cwd=project.folder, expect=2),
        project.snakemake(expect=2),
        command("snakemake", "--cores", 1, cwd=project.folder, expect=2),
    ]
    assert all("a study cannot name `plugins`" in done.stderr for done in refusals)
    assert not (project.folder / "ran").exists()


FAULTS = {
    "import": ("\nimport nowhere", "cannot be imported at mine.py, line 2: ModuleNotFoundError"),
    "syntax": ("def", "SyntaxError"),
    "nothing": ("x = 1", "declares no analysis"),
    "rule": (minimal(name="report"), "'report' is already the name of a rule"),
    "analysis": (minimal(name="noise"), "'noise' is already the name of a rule"),
    "key": (minimal(name="title"), "'title' is already the name of a key of the study"),
    "name": (minimal(name="my-own"), "cannot name a rule"),
    "table": (minimal(table="verdicts"), "'verdicts' has the name of a table of Vicinal"),
    "parameter": (minimal(parameters="datset"), "'datset' of its `run`. Did you mean 'dataset'?"),
    "settings": (minimal(parameters="settings"), "Declare `settings=`"),
    "cycle": (minimal(parameters="mine"), "wait for their own tables"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_plugin_is_refused_before_anything_is_written(tmp_path, fault):
    code, words = FAULTS[fault]
    (tmp_path / "mine.py").write_text(code)
    done = command("vicinal", "run", "study.yaml", "--plugin", "mine.py", cwd=tmp_path, expect=2)
    assert words in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "results").exists()


def test_a_table_that_is_not_returned_is_named(project):
    (project.folder / "mine.py").write_text(minimal())
    done = project.vicinal("run", "--plugin", project.folder / "mine.py", expect=1)
    assert "'mine' did not return the table 'mine'" in done.stderr.splitlines()[-1]


def test_the_library_loads_a_study_that_has_a_plugins_key(first):
    with pytest.raises(InputError, match="gaps"):
        vicinal.load(first.study)
    assert len(vicinal.load(first.study, plugins=[first.folder / "gaps.py"]).ids) == SIDE**2

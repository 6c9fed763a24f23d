"""The manual's examples run, its study files parse and its links lead somewhere."""

import re

import pytest
import yaml
from support.shared import CHECKOUT
from support.studies import write_project
from typer.main import get_command

from vicinal.analyses.registry import parse_study
from vicinal.cli import app

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/**/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.stem
    )


@pages_with("python")
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    for name in set(re.findall(r'load\("(\w+\.yaml)"\)', "".join(blocks(page, "python")))):
        write_project(tmp_path).study.rename(name)
    namespace = {}
    for block in blocks(page, "python"):
        exec(compile(block, str(page), "exec"), namespace)


@pages_with("yaml")
def test_study_examples_use_real_keys(page):
    for block in blocks(page, "yaml"):
        assert parse_study(
            {"boundaries": {"source": "map.gpkg", "id": "code"}} | yaml.safe_load(block), page.name
        )


def test_commands_in_the_manual_exist_with_their_options():
    commands = get_command(app).commands
    lines = [
        line for page in PAGES for block in blocks(page, "(?:sh|bash|console)") for line in block.splitlines()
    ]
    calls = [found for line in lines if (found := re.search(r"\bvicinal ([a-z]+)([^#]*)", line))]
    assert calls
    for call in calls:
        options = {name for parameter in commands[call[1]].params for name in parameter.opts}
        assert set(re.findall(r" (--[a-z]+)", call[2].partition(" -- ")[0])) <= options, call[0]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []

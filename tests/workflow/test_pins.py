"""The pinned versions: they lie within the declared bounds, and the scheduled install uses them."""

import os
import subprocess
import tomllib

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support.shared import CHECKOUT


def test_every_dependency_has_a_lower_bound_and_a_pin_above_it():
    lines = (line.split("==") for line in (CHECKOUT / "constraints.txt").read_text().splitlines())
    pins = {canonicalize_name(name): version for name, version in lines}
    declared = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
    required = {requirement.name: requirement.specifier for requirement in map(Requirement, declared)}
    for name, bounds in required.items():
        assert ">=" in str(bounds) and pins[name] in bounds, name
    assert "7.1" not in required["chardet"] and "2.1" not in required["urllib3"]


def test_the_github_schedule_installs_a_tag_with_its_own_pins(tmp_path):
    workflow = yaml.safe_load((CHECKOUT / "config/schedules/github-actions.yaml").read_text())
    [step] = (step for step in workflow["jobs"]["refresh"]["steps"] if "pip install" in step.get("run", ""))
    prepare = """
        git init -q origin && cd origin && git config user.name test && git config user.email test@example.org
        echo tagged > constraints.txt && git add . && git commit -qm one && git tag v1
        echo later > constraints.txt && git commit -qam two && cd ..
        mkdir -p .venv/bin && printf '#!/bin/sh\\necho $1 $2; cat "$3"; ls "$4"' > .venv/bin/pip
        chmod +x .venv/bin/pip
        python() { :; }
    """
    variables = {"VICINAL_REPOSITORY": (tmp_path / "origin").as_uri(), "VICINAL_TAG": "v1"}
    assert step["env"].keys() == variables.keys()
    environment = os.environ | variables | {"RUNNER_TEMP": str(tmp_path / "run ner")}
    said = subprocess.check_output(["bash", "-ec", prepare + step["run"]], cwd=tmp_path, env=environment)
    assert said == b"install --constraint\ntagged\nconstraints.txt\n"

"""Hashes of the code that a job runs, since Snakemake does not watch what a script imports."""

import ast
import hashlib
import inspect
import json
import re
from collections.abc import Iterable
from dataclasses import asdict
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from vicinal.analyses.declaration import Analysis
from vicinal.data.tables import Table
from vicinal.files import fingerprint
from vicinal.pipeline.installed import PACKAGE, SNAKEFILE, WORKFLOW_ROOT, versions

# Parsing whole files at every start would take longer than an idle refresh.
_IMPORT = re.compile(r"^[ \t]*((?:from vicinal[\w.]* import (?:\([^)]*\)|.*))|import vicinal\.[\w.]+)", re.M)


@cache
def _content(path: Path) -> bytes:
    return path.read_bytes()


def _digest(paths: set[Path]) -> str:
    contents = sorted(hashlib.sha256(_content(path)).hexdigest() for path in paths)
    return fingerprint(contents, versions())


def _files_in(folder: Path) -> set[Path]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path for path in files if "__pycache__" not in path.parts and not path.name.startswith(".")}


def software_digest() -> str:
    """A hash of the library, the workflow and the versions of what they depend on."""
    workflow = _files_in(WORKFLOW_ROOT / "scripts") | _files_in(WORKFLOW_ROOT / "workflow/rules")
    return _digest({SNAKEFILE, *workflow, *(_files_in(PACKAGE) - _files_in(PACKAGE / "bundled"))})


@cache
def script_digest(name: str) -> str:
    """A hash of a script and of the library code and data that it can reach."""
    return _digest(_reach([WORKFLOW_ROOT / "scripts" / f"{name}.py"]))


def run_digest(analysis: Analysis) -> str:
    """The same for what an analysis declares and computes."""
    return _digest(_reach(_files_of(analysis.run)))


def report_digest(analyses: Iterable[Analysis]) -> str:
    """The same for what the analyses declare and say."""
    files = [file for analysis in analyses for file in _files_of(analysis.chapter or analysis.run)]
    return _digest(_reach(files).union(*(_files_in(file.parent / "messages") for file in files)))


def tables_digest(tables: Iterable[Table]) -> str:
    """A hash of what tables declare."""

    def plain(part: Any) -> Any:
        return sorted(part) if isinstance(part, Iterable) else part.__name__

    return fingerprint(json.dumps([asdict(table) for table in tables], default=plain))


def _files_of(code: Any) -> list[Path]:
    """The file that holds some code of an analysis, and the declaration beside it."""
    spec = find_spec(code.partition(":")[0]) if isinstance(code, str) else None
    file = Path(str(spec.origin) if spec else inspect.getfile(code))
    return [file, *file.parent.glob("__init__.py")]


def _reach(files: Iterable[Path]) -> set[Path]:
    reached, waiting = set(), list(files)
    while waiting:
        path = waiting.pop()
        if path not in reached:
            reached.add(path)
            waiting += _imported(path)
    packages = {path.parent for path in reached if PACKAGE in path.parent.parents}
    return reached.union(*map(_data_files, packages))


@cache
def _data_files(package: Path) -> set[Path]:
    """Those of its own folders. An analysis's messages reach the report alone."""
    folders = [path for path in package.iterdir() if path.is_dir() and not (path / "__init__.py").exists()]
    if package.parent.name == "analyses":
        folders = [folder for folder in folders if folder.name != "messages"]
    own = {path for path in package.iterdir() if path.is_file() and not path.name.startswith(".")}
    return {path for path in own.union(*map(_files_in, folders)) if path.suffix != ".py"}


@cache
def _imported(path: Path) -> list[Path]:
    modules = []
    for text in _IMPORT.findall(_content(path).decode()):
        match ast.parse(text).body[0]:
            case ast.ImportFrom(module=module, names=names):
                modules += [str(module), *(f"{module}.{alias.name}" for alias in names)]
            case ast.Import(names=names):
                modules += [alias.name for alias in names]
    places = [PACKAGE.joinpath(*module.split(".")[1:]) for module in modules if module != "vicinal"]
    files = [file for place in places for file in (place.with_suffix(".py"), place / "__init__.py")]
    return [file for file in files if file.is_file()]

"""This installation: its workflow files, its versions and the code that each script runs."""

import ast
import hashlib
import platform
import re
import sys
from functools import cache
from importlib import metadata
from pathlib import Path

from vicinal.files import fingerprint

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the workflow inside the package. A checkout does not, whatever copy its install left.
WORKFLOW_ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
SNAKEFILE = WORKFLOW_ROOT / "Snakefile"
DEMOS = {"tokyo": WORKFLOW_ROOT / "config/demo.yaml", "carolina": WORKFLOW_ROOT / "config/carolina.yaml"}

# Parsing whole files at every start would take longer than an idle refresh.
_IMPORT = re.compile(r"^[ \t]*((?:from vicinal[\w.]* import (?:\([^)]*\)|.*))|import vicinal\.[\w.]+)", re.M)


@cache
def versions() -> dict[str, str]:
    """Vicinal's version, Python's and those of the libraries that Vicinal requires."""
    required = [line for line in metadata.requires("vicinal") or [] if "extra ==" not in line]
    names = sorted(re.split(r"[^\w-]", line, maxsplit=1)[0] for line in required)
    found = {name: metadata.version(name) for name in ["vicinal", *names]}
    return {**found, "python": platform.python_version()}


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
    reached, waiting = set(), [WORKFLOW_ROOT / "scripts" / f"{name}.py"]
    while waiting:
        path = waiting.pop()
        if path not in reached:
            reached.add(path)
            waiting += _imported(path)
    packages = {path.parent for path in reached if PACKAGE in path.parent.parents}
    return _digest(reached.union(*map(_data_files, packages)))


@cache
def _data_files(package: Path) -> set[Path]:
    return {path for path in _files_in(package) if path.suffix != ".py"}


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


def conda_environment(wildcards: object) -> str | None:
    """For `--sdm conda`: jobs need the environment that holds Vicinal, and activate it if it is conda's."""
    return sys.prefix if Path(sys.prefix, "conda-meta").is_dir() else None

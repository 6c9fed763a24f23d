"""Hashes of the code that a job runs, since Snakemake does not watch what a script imports."""

import hashlib
import inspect
import json
from collections.abc import Iterable
from dataclasses import asdict
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from vicinal.analyses.declaration import resolved
from vicinal.analyses.plugins import Plugin
from vicinal.analyses.registry import Registry
from vicinal.data.tables import Table
from vicinal.files import fingerprint
from vicinal.pipeline.imports import content, library_files, plugin_files
from vicinal.pipeline.installed import PACKAGE, SNAKEFILE, WORKFLOW_ROOT, versions


def _hashes(paths: Iterable[Path]) -> list[str]:
    return sorted(map(_hash, paths))


@cache
def _hash(path: Path) -> str:
    return hashlib.sha256(content(path)).hexdigest()


def _digest(paths: set[Path]) -> str:
    return fingerprint(_hashes(paths), versions())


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


def run_digest(registry: Registry, name: str) -> str:
    """The same for what an analysis declares and computes."""
    if plugin := registry.plugin(name):
        return fingerprint(_digest(_reach(plugin_files(plugin))), plugin.packages and plugin.source)
    return _digest(_reach(_files_of(registry[name].run)))


def report_digest(registry: Registry) -> str:
    """The same for what the analyses declare and say."""
    files = [
        file for it in registry if not registry.plugin(it.name) for file in _files_of(it.chapter or it.run)
    ]
    own = [file for plugin in registry.plugins for file in plugin_files(plugin)]
    messages = [_files_in(file.parent / "messages") for file in files] + [*map(_messages, registry.plugins)]
    return _digest(_reach(files + own).union(*messages))


def plugin_records(registry: Registry) -> dict[str, dict[str, str]]:
    """By analysis, where each plugin comes from and a hash of its own code and messages."""
    return {
        plugin.analysis.name: {
            "source": plugin.source,
            "hash": fingerprint(_hashes(plugin_files(plugin) | _messages(plugin))),
        }
        for plugin in registry.plugins
    }


def _messages(plugin: Plugin) -> set[Path]:
    chapter = resolved(plugin.analysis.chapter)
    return set(Path(inspect.getfile(chapter)).parent.glob("messages/*.toml")) if chapter else set()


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
    reached = library_files(files)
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

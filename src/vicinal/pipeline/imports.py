"""The files that code can reach by `import` statements."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import vicinal
from vicinal.analyses.plugins import Plugin
from vicinal.pipeline.installed import PACKAGE

# Parsing all of our own files at every start would take longer than an idle refresh.
_IMPORT = re.compile(r"^[ \t]*((?:from vicinal\b[\w.]* import (?:\([^)]*\)|.*))|import vicinal\b.*)", re.M)


@cache
def content(path: Path) -> bytes:
    return path.read_bytes()


def library_files(start: Iterable[Path]) -> set[Path]:
    """These files, and the modules of Vicinal that they lead to."""
    return _closure(start, _in_library)


def plugin_files(plugin: Plugin) -> set[Path]:
    """The plugin's own modules."""
    analysis = plugin.analysis
    named = (code for code in (analysis.run, analysis.settings, analysis.chapter) if isinstance(code, str))
    start = [file for code in named for file in _own(plugin, code.partition(":")[0])]
    packages = [folder / "__init__.py" for folder in plugin.file.parents if plugin.root in folder.parents]

    def imported(path: Path) -> Iterator[Path]:
        for node in _statements(path):
            if isinstance(node, ast.ImportFrom) and node.level:
                for module in _modules(node):
                    yield from _along(path.parents[node.level - 1], module)
            else:
                yield from (file for module in _modules(node) for file in _own(plugin, module))

    return _closure([plugin.file, *start, *filter(Path.is_file, packages)], imported)


def _closure(start: Iterable[Path], imported: Callable[[Path], Iterable[Path]]) -> set[Path]:
    reached, waiting = set(), list(start)
    while waiting:
        path = waiting.pop()
        if path not in reached:
            reached.add(path)
            waiting += imported(path)
    return reached


@cache
def _statements(path: Path) -> list[ast.Import | ast.ImportFrom]:
    is_ours = PACKAGE in path.parents
    code = "\n".join(_IMPORT.findall(content(path).decode())) if is_ours else content(path)
    try:
        tree = ast.parse(code)
    except SyntaxError:
        return []  # The job that imports it will say so.
    nodes = tree.body if is_ours else ast.walk(tree)
    return [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]


def _modules(node: ast.Import | ast.ImportFrom) -> list[str]:
    """The dotted names in a statement that could be modules."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    return [f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names]


@cache
def _in_library(path: Path) -> list[Path]:
    files = []
    for node in _statements(path):
        for module in _modules(node):
            top, _, rest = module.partition(".")
            if top != "vicinal":
                continue
            if isinstance(node, ast.Import) or rest == "*":
                # This gives every public name. `__init__.py` imports them all, for type checkers.
                files.append(PACKAGE / "__init__.py")
            home = vicinal._HOMES.get(rest, rest)
            files += [*_module_file(PACKAGE, home), *_module_file(PACKAGE, home.rpartition(".")[0])]
    return files


def _own(plugin: Plugin, module: str) -> list[Path]:
    top = module.partition(".")[0]
    if top == "vicinal" or (plugin.packages is not None and top not in plugin.packages):
        return []
    files = _along(plugin.root, module)
    for file in set(_module_file(plugin.root, top)) - {plugin.file}:
        if (spec := find_spec(top)) and Path(str(spec.origin)).resolve() != file.resolve():
            raise plugin.refuse(f"`import {top}` finds {spec.origin}, and not {file}. Rename that file.")
    return files


def _along(folder: Path, module: str) -> list[Path]:
    """The files of a module and of the packages around it."""
    parts = module.split(".")
    return [file for end in range(len(parts)) for file in _module_file(folder, ".".join(parts[: end + 1]))]


@cache
def _module_file(folder: Path, module: str) -> list[Path]:
    place = folder.joinpath(*module.split("."))
    files = (place.with_name(f"{place.name}.py"), place / "__init__.py") if module else ()
    return [file for file in files if file.is_file()]

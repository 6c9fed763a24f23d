"""Analyses from outside the installation: those of installed packages, and files that the user names."""

import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import import_module, metadata
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from vicinal.analyses.declaration import Analysis, resolved
from vicinal.errors import InputError

GROUP = "vicinal.analyses"


@dataclass(frozen=True, eq=False)
class Plugin:
    analysis: Analysis
    source: str
    """The file's name, or the package's name and version."""
    file: Path
    root: Path
    """The folder in which its own imports start."""
    packages: frozenset[str] | None = None
    """What is its own there. By default, everything."""

    def refuse(self, problem: str) -> InputError:
        return InputError(f"The plugin {self.source}: {problem}")


def load_plugins(files: Iterable[str | Path]) -> tuple[Plugin, ...]:
    """The installed plugins, then these files."""
    return *_installed(), *map(_from_file, dict.fromkeys(Path(file).resolve() for file in files))


@cache
def _installed() -> list[Plugin]:
    plugins = []
    for point in sorted(metadata.entry_points(group=GROUP), key=lambda point: point.name):
        assert point.dist
        source = f"{point.dist.name} {point.dist.version}"
        with _importing(source):
            analysis = _declared(point.load())
        module = import_module(point.module)
        file = Path(str(module.__file__)).resolve()
        root = file.parents[point.module.count(".") + hasattr(module, "__path__")]
        names = (point.module, *(path.parts[0] for path in point.dist.files or ()))
        packages = frozenset(name.partition(".")[0] for name in names)
        plugins.append(Plugin(analysis, source, file, root, packages))
    return plugins


@cache
def _from_file(file: Path) -> Plugin:
    if not file.is_file():
        raise InputError(f"{file}: no such plugin. Name a Python file.")
    # Last, so that a file beside it cannot stand in for a library.
    sys.path.append(str(file.parent))
    name = f"vicinal_plugin_{len(sys.path)}"
    spec = spec_from_file_location(name, file, loader=SourceFileLoader(name, str(file)))
    assert spec
    assert spec.loader
    module = sys.modules[name] = module_from_spec(spec)
    with _importing(file.name):
        spec.loader.exec_module(module)
        return Plugin(_declared(module), file.name, file, file.parent)


def _declared(found: Any) -> Analysis:
    analysis = getattr(found, "ANALYSIS", None) if isinstance(found, ModuleType) else found
    if not isinstance(analysis, Analysis):
        raise InputError("it declares no analysis. End it with `ANALYSIS = Analysis(name, run, tables)`.")
    # Code that is named is imported now, where a fault is reported as the plugin's.
    for code in (analysis.run, analysis.settings, analysis.chapter):
        resolved(code)
    return analysis


@contextmanager
def _importing(source: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"The plugin {source}: {error}") from None
    except (Exception, SystemExit) as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]
        place = f" at {Path(frames[-1].filename).name}, line {frames[-1].lineno}" if frames else ""
        raise InputError(
            f"The plugin {source} cannot be imported{place}: {type(error).__name__}: {error}. Correct it."
        ) from None

"""The frame around every script: its log, its threads, its folder and its failure."""

import os
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from threadpoolctl import threadpool_limits

from vicinal.errors import InputError, RunError
from vicinal.files import draft_of, without_home
from vicinal.pipeline.failures import NOTICE, SUFFIX, record_failure
from vicinal.pipeline.forks import BLAS_THREADS
from vicinal.pipeline.store import Folder, load
from vicinal.release.folders import OutputFolder

COMPILING = "Compiling the numerical kernels. This happens once per installation and takes up to a minute."


@dataclass(frozen=True)
class Job:
    """A script's view of its rule."""

    inputs: Any
    params: Any
    output: Folder
    outdir: OutputFolder

    def folders(self, name: str) -> list[Folder]:
        return [Folder(Path(path)) for path in self.inputs.get(name, [])]

    def load(self, name: str) -> Any:
        """The item of this name, from the input of this name."""
        return load(self.folders(name), name)

    def load_each(self, name: str) -> list[Any]:
        """The same from each job of a rule that fans out."""
        return [load([folder], name) for folder in self.folders(name)]

    def skipped(self) -> dict[str, str]:
        """The analyses among its inputs that could not apply, with their reasons."""
        folders = [Folder(Path(path)) for path in self.inputs if Path(path, "skipped.json").exists()]
        return {name: reason for folder in folders for name, reason in load([folder], "skipped").items()}

    def file(self, name: str) -> Path | None:
        """The kept copy of a source, if the study has one for this input."""
        return self.folders(name)[0].path / self.params[name]["name"] if self.params[name] else None

    def files(self, name: str) -> list[tuple[Path, str]]:
        """The kept copies and the labels of an input that may have several sources."""
        folders = {folder.path.name: folder.path for folder in self.folders(name)}
        return [(folders[it["sha256"]] / it["name"], it["label"]) for it in self.params[name]]


@contextmanager
def running(snakemake: Any) -> Iterator[Job]:
    """Run a script's body. Its output folder appears whole or not at all."""
    from vicinal import _startup

    log_path = Path(snakemake.log[0])
    log_path.with_suffix(SUFFIX).unlink(missing_ok=True)
    _keep_to_threads(snakemake.threads)
    _announce_compiling()
    _startup.resume()
    with log_path.open("w", encoding="utf-8", buffering=1) as log:
        _log_warnings(log)
        try:
            with draft_of(Path(snakemake.output[0])) as draft:
                draft.mkdir()
                yield Job(snakemake.input, snakemake.params, Folder(draft), OutputFolder(draft.parent.parent))
        except Exception as error:
            # On a full disk nothing can be written, and the driver has only this line.
            print(f"Error in {snakemake.rule}: {without_home(str(error))}", file=sys.stderr)
            with suppress(OSError):
                expected = isinstance(error, InputError | RunError)
                log.write(without_home(f"{error}\n" if expected else traceback.format_exc()))
                record_failure(log_path, error)
            sys.exit(1)


def _keep_to_threads(threads: int) -> None:
    """Our kernels use the job's threads. BLAS gets one, because its sums depend on their number."""
    os.environ.update(dict.fromkeys(BLAS_THREADS, "1"), NUMBA_NUM_THREADS=str(threads))
    threadpool_limits(1)


def _log_warnings(log: TextIO) -> None:
    def show(message: Any, category: Any, filename: str, lineno: int, *_: Any) -> None:
        log.write(without_home(warnings.formatwarning(message, category, filename, lineno)))

    warnings.showwarning = show  # type: ignore[assignment]


def _announce_compiling() -> None:
    if "vicinal.kernels" not in sys.modules:
        return
    from numba.core import event

    class Announcer(event.Listener):
        announced = False

        def on_start(self, started: Any) -> None:
            if not self.announced and started.data["dispatcher"].py_func.__module__.startswith("vicinal."):
                self.announced = True
                print(NOTICE + COMPILING, file=sys.stderr, flush=True)

        def on_end(self, ended: Any) -> None:
            pass

    event.register("numba:compile", Announcer())

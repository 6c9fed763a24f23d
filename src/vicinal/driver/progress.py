"""Snakemake's log, reduced to what a waiting user wants to know."""

import re
import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bar

from vicinal.pipeline.failures import NOTICE

STARTED = re.compile(r"\s*Job (\d+): (.+)")
FINISHED = re.compile(r"\s*Finished jobid: (\d+)")
TOTAL = re.compile(r"total\s+(\d+)")


class Progress:
    """A live bar on a terminal; elsewhere, as under a scheduler, one line per step."""

    def __init__(self, verbose: bool) -> None:
        self.verbose = verbose
        self.console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        columns = SpinnerColumn(), BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn()
        self.bar = Bar(
            *columns,
            TextColumn("{task.description}", markup=False),
            console=self.console,
            transient=True,
            disable=verbose or not self.console.is_terminal,
        )
        self.task = self.bar.add_task("Planning", total=None)
        self.running: dict[str, str] = {}
        self.said: set[str] = set()
        self.start = time.monotonic()

    def __enter__(self) -> Self:
        if not self.bar.disable:
            self.bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self.bar.disable:
            self.bar.stop()

    def read(self, line: str) -> None:
        if self.verbose:
            self.console.print(line.rstrip())
        elif line.startswith(NOTICE):
            self._say_once(line.removeprefix(NOTICE).strip())
        elif total := TOTAL.match(line):
            self.bar.update(self.task, total=int(total[1]))
        elif started := STARTED.match(line):
            self.running[started[1]] = started[2]
            if self.bar.disable:
                self._say_once(started[2])
        elif finished := FINISHED.match(line):
            self.running.pop(finished[1], None)
            self.bar.advance(self.task)
        if self.running:
            self.bar.update(self.task, description="; ".join(dict.fromkeys(self.running.values())))

    def _say_once(self, text: str) -> None:
        if text not in self.said:
            self.said.add(text)
            self.console.print(f"[{time.monotonic() - self.start:4.0f} s] {text}")

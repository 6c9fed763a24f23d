"""What a benchmark case is, and how it is timed.

A module in cases/ defines `cases(scene)`, called once per map, and may define `once()` for work that needs
no map. Both yield `Case`s. Leave a peer out of a case where it would exhaust memory.
"""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

MOST_REPEATS = 7
ENOUGH_SECONDS = 1.5


class PeerMissingError(Exception):
    """The peer is not installed; it is skipped with a notice."""


@dataclass(frozen=True)
class Call:
    """A Python call. Its time is multiplied by `times`, to compare per permutation or per variable."""

    function: Callable[[], object]
    times: float = 1

    def seconds(self, clock: Callable[[], float]) -> float:
        """The best of several runs. A first run that loads kernels is outdone by the next."""
        timings: list[float] = []
        while (
            len(timings) < MOST_REPEATS
            and sum(timings[1:] if self._short(timings) else timings) < ENOUGH_SECONDS
        ):
            start = clock()
            try:
                self.function()
            except ModuleNotFoundError as error:
                raise PeerMissingError(error.name) from error
            timings.append(clock() - start)
        return min(timings) * self.times

    @staticmethod
    def _short(timings: list[float]) -> bool:
        return not timings or timings[0] < 4 * ENOUGH_SECONDS


@dataclass(frozen=True)
class RCall:
    """An R expression, timed inside R. Each of `frames` is a data frame there; `setup` is not timed."""

    package: str
    expression: str
    frames: dict[str, pd.DataFrame]
    setup: str = ""
    times: float = 1

    def seconds(self, clock: Callable[[], float]) -> float:
        rscript = shutil.which(os.environ.get("RSCRIPT", "Rscript"))
        if rscript is None:
            raise PeerMissingError("R")
        reads = "\n".join(f'{name} <- read.csv("{name}.csv")' for name in self.frames)
        program = f"""
            if (!suppressMessages(require({self.package}, quietly = TRUE))) quit(status = 3)
            pdf(NULL)
            {reads}
            {self.setup}
            timings <- c()
            while (length(timings) < {MOST_REPEATS} && sum(timings) < {ENOUGH_SECONDS}) {{
                start <- Sys.time()
                invisible({{ {self.expression} }})
                timings <- c(timings, as.numeric(Sys.time() - start, units = "secs"))
            }}
            cat("\\n", min(timings))
        """
        with tempfile.TemporaryDirectory() as folder:
            for name, frame in self.frames.items():
                frame.to_csv(Path(folder, f"{name}.csv"), index=False)
            Path(folder, "peer.R").write_text(program)
            done = subprocess.run([rscript, "peer.R"], cwd=folder, capture_output=True, text=True)
        if done.returncode == 3:
            raise PeerMissingError(f"the R package {self.package}")
        if done.returncode:
            raise RuntimeError(done.stderr)
        return float(done.stdout.split()[-1]) * self.times


@dataclass(frozen=True)
class Case:
    """One piece of work, done by us and by each peer. `target` is the wanted ratio to the fastest peer."""

    work: str
    ours: Call
    peers: dict[str, Call | RCall] = field(default_factory=dict)
    variables: int | None = None
    target: float | None = None


def measure(case: Case, clock: Callable[[], float] = time.perf_counter) -> dict[str, object]:
    """One row of the benchmark table."""
    row: dict[str, object] = {"work": case.work, "variables": case.variables}
    row["seconds"] = ours = case.ours.seconds(clock)
    timings = {}
    for name, peer in case.peers.items():
        try:
            timings[name] = peer.seconds(clock)
        except PeerMissingError as missing:
            print(f"Skipped {name}: {missing} is not installed.")
    if timings:
        fastest = min(timings, key=timings.__getitem__)
        row |= {"peer": fastest, "peer_seconds": timings[fastest], "ratio": timings[fastest] / ours}
        row["target"] = case.target
    return row

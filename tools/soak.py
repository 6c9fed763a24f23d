"""Kill runs at random moments, and check that `latest` stays whole and that the next run recovers.

    python tools/soak.py [--kills 100] [--dated]

Each round revises a table, kills one or more runs with SIGKILL, and lets the last one finish.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.studies import BIN, Project, tables_of, write_dated_project, write_project

from vicinal.release.folders import Release

# How far down the tree of processes a kill reaches: the command, Snakemake too, or everything.
DEPTHS = (0, 1, None)


def set_version(project: Project, version: int) -> None:
    project.edit_table(
        "years.csv" if (project.folder / "years.csv").exists() else "money.csv",
        lambda table: table.assign(noise=(table.index * (37 + version)) % 101 + 1),
    )


def killed_after(project: Project, seconds: float, depth: int | None) -> bool:
    """Start a run and kill it. False if it ended first, which it must do with success."""
    arguments = [BIN / "vicinal", "run", project.study, "--output", project.output]
    with tempfile.TemporaryFile() as log, subprocess.Popen(arguments, stdout=log, stderr=log) as run:
        try:
            run.wait(seconds)
        except subprocess.TimeoutExpired:
            family = psutil.Process(run.pid).children(recursive=True)
            for process in [*family[:depth], run]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            return True
        log.seek(0)
        assert run.returncode == 0, log.read().decode()
        return False


def soak(project: Project, kills: int, rng: random.Random) -> int:
    expected = []
    for version in (0, 1):
        set_version(project, version)
        start = time.monotonic()
        project.vicinal("run")
        duration = time.monotonic() - start
        expected.append(tables_of(project.latest))
    killed = rounds = 0
    while killed < kills:
        version = rounds % 2
        set_version(project, version)
        # Later kills of a round land in the recovery from the earlier ones.
        while killed < kills and killed_after(project, rng.uniform(0, 0.7 * duration), rng.choice(DEPTHS)):
            killed += 1
            assert Release(project.latest).damaged_files() == []
            assert tables_of(project.latest) in expected
            print(f"{killed} kills: latest is whole", flush=True)
        project.vicinal("run")
        assert tables_of(project.latest) == expected[version]
        rounds += 1
    assert len(project.releases()) == 2 + rounds
    return rounds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--dated", action="store_true", help="on a study with periods")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write = write_dated_project if options.dated else write_project
        recovered = soak(write(Path(folder)), options.kills, random.Random(options.seed))
    print(f"{options.kills} kills in {recovered} rounds: latest was always whole, and every round recovered.")

"""One run at a time on an output folder, and clearing up after a run that died."""

import os
import socket
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from vicinal.driver.leftovers import cancel_slurm_jobs, kill_local_jobs
from vicinal.driver.status import now
from vicinal.errors import RunError
from vicinal.files import read_json, write_json
from vicinal.release.pruning import remove_drafts
from vicinal.release.shelf import Shelf

# A holder writes its name just after taking the lock; a rival waits this long to be able to give it.
PATIENCE_SECONDS = 1


@dataclass
class Holder:
    """The run that holds an output folder, and how to find its jobs."""

    folder_inode: int
    user: str = field(default_factory=lambda: psutil.Process().username())
    host: str = field(default_factory=socket.gethostname)
    process: int = field(default_factory=os.getpid)
    since: str = field(default_factory=now)
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    slurm_run: str | None = None

    def save(self, shelf: Shelf) -> None:
        write_json(_holder_path(shelf), asdict(self))

    def stop_jobs(self) -> None:
        kill_local_jobs(self.token)
        if self.slurm_run:
            cancel_slurm_jobs(self.slurm_run)


def _holder_path(shelf: Shelf) -> Path:
    return shelf.root / ".holder.json"


def _last_holder(shelf: Shelf) -> Holder | None:
    with suppress(FileNotFoundError):
        return Holder(**read_json(_holder_path(shelf)))
    return None


@contextmanager
def locked(shelf: Shelf) -> Iterator[None]:
    """Keep other runs out. The lock ends with its process, so it never needs unlocking."""
    shelf.claim()
    lock = FileLock(shelf.lock, timeout=PATIENCE_SECONDS)
    try:
        lock.acquire()
    except Timeout:
        rival = _last_holder(shelf)
        who = (
            f"process {rival.process} of {rival.user} on {rival.host}, since {rival.since}"
            if rival
            else "another run"
        )
        raise RunError(f"{shelf.root} is held by {who}. Wait for it to end.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def holding(shelf: Shelf) -> Iterator[Holder]:
    """Hold the output folder for a run, and clear up before and after it."""
    with locked(shelf):
        inode = shelf.root.stat().st_ino
        # A copy of a folder in use names a run that is alive in the original.
        if (dead := _last_holder(shelf)) and dead.folder_inode == inode:
            dead.stop_jobs()
        remove_drafts(shelf)
        holder = Holder(inode)
        holder.save(shelf)
        try:
            yield holder
        finally:
            holder.stop_jobs()
            remove_drafts(shelf)
            _holder_path(shelf).unlink()

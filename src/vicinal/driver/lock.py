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
from vicinal.release.folders import OutputFolder
from vicinal.release.pruning import remove_drafts

# An owner writes its name just after taking the lock; a rival waits this long to be able to give it.
PATIENCE_SECONDS = 1


@dataclass
class LockOwner:
    """The run that holds an output folder, and how to find its jobs."""

    folder_inode: int
    user: str = field(default_factory=lambda: psutil.Process().username())
    host: str = field(default_factory=socket.gethostname)
    process: int = field(default_factory=os.getpid)
    since: str = field(default_factory=now)
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    slurm_run: str | None = None

    def save(self, outdir: OutputFolder) -> None:
        write_json(_owner_path(outdir), asdict(self))

    def stop_jobs(self) -> None:
        kill_local_jobs(self.token)
        if self.slurm_run:
            cancel_slurm_jobs(self.slurm_run)


def _owner_path(outdir: OutputFolder) -> Path:
    return outdir.root / ".holder.json"


def _last_owner(outdir: OutputFolder) -> LockOwner | None:
    with suppress(FileNotFoundError):
        return LockOwner(**read_json(_owner_path(outdir)))
    return None


@contextmanager
def locked(outdir: OutputFolder) -> Iterator[None]:
    """Keep other runs out. The lock ends with its process, so it never needs unlocking."""
    outdir.claim()
    lock = FileLock(outdir.lock, timeout=PATIENCE_SECONDS)
    try:
        lock.acquire()
    except Timeout:
        rival = _last_owner(outdir)
        who = (
            f"process {rival.process} of {rival.user} on {rival.host}, since {rival.since}"
            if rival
            else "another run"
        )
        raise RunError(f"{outdir.root} is held by {who}. Wait for it to end.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def holding(outdir: OutputFolder) -> Iterator[LockOwner]:
    """Hold the output folder for a run, and clear up before and after it."""
    with locked(outdir):
        inode = outdir.root.stat().st_ino
        # A copy of a folder in use names a run that is alive in the original.
        if (dead := _last_owner(outdir)) and dead.folder_inode == inode:
            dead.stop_jobs()
        remove_drafts(outdir)
        owner = LockOwner(inode)
        owner.save(outdir)
        try:
            yield owner
        finally:
            owner.stop_jobs()
            remove_drafts(outdir)
            _owner_path(outdir).unlink()

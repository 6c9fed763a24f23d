"""How a job, on any machine, tells the driver why it stopped."""

from pathlib import Path

from vicinal.errors import InputError, ReadingError, RunError
from vicinal.files import read_json, without_home, write_json
from vicinal.ingest.sources.gather import forget_unproved
from vicinal.release.folders import OutputFolder

SUFFIX = ".failure"
# A job's line that starts with this is shown to the user.
NOTICE = "Vicinal: "
READING_LOGS = ("boundaries-", "table-", "dataset-")


def record_failure(log: Path, error: Exception) -> None:
    """Leave the cause beside the job's log."""
    if isinstance(error, InputError | RunError):
        cause = str(error)
    else:
        cause = f"{type(error).__name__}: {error}. See work/logs/{log.name}. If work/ lost files, delete it."
    cause = without_home(cause)
    write_json(log.with_suffix(SUFFIX), {"bad_input": isinstance(error, InputError), "cause": cause})


def settle_failure(outdir: OutputFolder) -> InputError | RunError | None:
    """Why the run stopped. Bad input comes first, since it can cause the other faults."""
    paths = sorted(outdir.logs.glob(f"*{SUFFIX}"))
    failures = [read_json(path) for path in paths]
    for path, failure in zip(paths, failures, strict=True):
        if failure["bad_input"]:
            forget_unproved(outdir.inputs)
            return (ReadingError if path.name.startswith(READING_LOGS) else InputError)(failure["cause"])
    return RunError(failures[0]["cause"]) if failures else None


def clear_failures(outdir: OutputFolder) -> None:
    for path in outdir.logs.glob(f"*{SUFFIX}"):
        path.unlink()

"""How a run ended, for a scheduler to act on."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime

from vicinal.errors import ReadingError, exit_code
from vicinal.files import without_home, write_json
from vicinal.release.folders import OutputFolder

UNQUOTED = "An input could not be read. The reason may quote confidential cells: `vicinal check` gives it."


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass
class Status:
    """status.json. `outcome` is published, unchanged or failed; a run that is going, or was killed or only
    tried, is unfinished."""

    outcome: str = "unfinished"
    exit_code: int | None = None
    cause: str | None = None
    release: str | None = None
    changes: dict[str, int] = field(default_factory=dict)
    probable_errors: int = 0
    started: str = field(default_factory=now)
    # No field, so that it is not written.
    is_confidential = False

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.outcome, self.exit_code, self.cause = "failed", exit_code(error), without_home(str(error))
            if self.is_confidential and isinstance(error, ReadingError):
                self.cause = UNQUOTED
            raise
        self.exit_code = 0

    @contextmanager
    def kept_in(self, outdir: OutputFolder) -> Iterator[None]:
        """Write status.json before and after, so that an older run's never passes for this one's."""
        write_json(outdir.status, asdict(self))
        try:
            with self.noting_failure():
                yield
        finally:
            # On a full disk the cause must still reach the user.
            with suppress(OSError):
                write_json(outdir.status, asdict(self))

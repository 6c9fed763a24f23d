"""A release's id: when it was published, and the start of its fingerprint. Nothing else reads the clock."""

from datetime import UTC, datetime
from typing import Any

from vicinal.release.folders import OutputFolder, Release

TIME = "%Y%m%dT%H%M%SZ"


def find_release(outdir: OutputFolder, mark: str) -> tuple[str | None, str | None]:
    """The id of the release with this fingerprint, if there is one, and of the one to compare it with."""
    latest = outdir.latest()
    if latest and _is(latest, mark):
        return latest.id, latest.provenance["previous"]
    whole = outdir.last_whole()
    previous = whole.id if whole else None
    return made_release(outdir, mark, previous), previous


def made_release(outdir: OutputFolder, mark: str, previous: str | None) -> str | None:
    """The id of the whole release with this fingerprint that follows `previous`, if there is one."""
    # A run killed between its last two renames leaves a whole release that `latest` does not lead to yet.
    found = (it for it in (outdir.latest(), *outdir.all()[-1:]) if it and it.previous == previous)
    return next((release.id for release in found if _is(release, mark)), None)


def named(provenance: dict[str, Any], release: str | None = None) -> dict[str, Any]:
    """The provenance of that release, or of a new one."""
    release = release or f"{datetime.now(UTC):{TIME}}-{provenance['fingerprint'][:8]}"
    created = datetime.strptime(release.partition("-")[0], TIME).replace(tzinfo=UTC)
    return {"release": release, "created": created.isoformat()} | provenance


def _is(release: Release, mark: str) -> bool:
    return (
        release.id.endswith(mark[:8])
        and not release.damaged_files()
        and release.provenance["fingerprint"] == mark
    )

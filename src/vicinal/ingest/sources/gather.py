"""Every file that a study names, gathered into the store of kept inputs."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vicinal.data.periods import PERIOD
from vicinal.errors import InputError
from vicinal.files import fingerprint, read_json, write_json
from vicinal.ingest.sources import urls
from vicinal.ingest.sources.copies import InputFile, keep, local_path
from vicinal.study import commentary

if TYPE_CHECKING:
    from vicinal.study.model import Study

# Keys that say where a file comes from, which changes nothing in how it is read.
LOCATION_KEYS = {"source", "sha256", "token_env", "post"}
# Like a query, a body may hold a key anywhere.
HIDDEN_BODY = '{"***": "***"}'
TABLE_ROLE = r"tables\.(\d+)"
# A table with a file for each period has a role for each, such as tables.1.2020.
FILE_ROLE = re.compile(TABLE_ROLE + r"(?:\.(\d.*))?")


@dataclass(frozen=True)
class Gathered:
    """Inputs by role, and by file name what to remember of each URL once its copy has proved good."""

    inputs: dict[str, InputFile]
    downloads: dict[str, Any]


def table_role(number: int | str) -> str:
    return f"tables.{number}"


def table_files(roles: Iterable[str]) -> dict[str, tuple[int, str]]:
    """The roles of the tables' own files, each with its table's number and its period or ""."""
    return {role: (int(it[1]), it[2] or "") for role in roles if (it := FILE_ROLE.fullmatch(role))}


def section_role(role: str) -> str:
    """The role without its period."""
    return table_role(found[1]) if (found := FILE_ROLE.fullmatch(role)) else role


def crosswalks(study: dict[str, Any], number: int | str) -> dict[str, dict[str, Any]]:
    """A table's crosswalks by role, oldest first."""
    given, role = study["tables"][int(number) - 1]["crosswalk"] or [], f"tables.{number}.crosswalk"
    return (
        {role: given} if isinstance(given, dict) else {f"{role}.{at}": it for at, it in enumerate(given, 1)}
    )


def dictionary_role(number: int | str) -> str:
    return f"tables.{number}.dictionary"


def _sections(study: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any], str]]:
    """Each source's role, the mapping that holds it and its key there."""
    yield "boundaries", study["boundaries"], "source"
    for number, table in enumerate(study["tables"], 1):
        yield table_role(number), table, "source"
        yield from ((role, section, "source") for role, section in crosswalks(study, number).items())
        if table["dictionary"]:
            yield dictionary_role(number), table["dictionary"], "source"
    if study["weights"]["source"]:
        yield "weights", study["weights"], "source"
    if study["reviewed"]:
        yield "reviewed", study, "reviewed"
    if study["logo"]:
        yield "logo", study, "logo"
    for subject, entry in study["commentary"].items():
        if commentary.is_file(entry):
            yield commentary.ROLE + subject, study["commentary"], subject


def public_study(study: "Study") -> dict[str, Any]:
    """The study with its defaults filled in, and without folders, passwords or query values."""
    settings = study.model_dump(mode="json")
    for role, section, key in _sections(settings):
        section[key] = urls.public(section[key])
        if section.get("post") and not role.startswith(commentary.ROLE):
            section["post"] = HIDDEN_BODY
    return settings


def without_locations(section: dict[str, Any]) -> dict[str, Any]:
    """A section of a study with its sources blanked, so that a file that only moves changes nothing."""
    blank = {
        key: "kept" if key == "source" and section[key] else None for key in LOCATION_KEYS & section.keys()
    }
    inner = {
        key: list(map(without_locations, it)) if isinstance(it, list) else without_locations(it)
        for key in ("crosswalk", "dictionary")
        if (it := section.get(key))
    }
    return section | blank | inner


def gather(study: "Study", base: Path, store: Path, fetch_again: bool = False) -> Gathered:
    """Keep a copy of each source. A URL is downloaded only if no copy is kept, or `fetch_again` is set."""
    check_reviewed(study, base)
    keeper, roles, downloads = _Keeper(base, store, fetch_again), {}, {}
    for role, section, key in _sections(study.model_dump(mode="json")):
        sources = {role: section[key]}
        if role.startswith(commentary.ROLE):
            # Its neighbours are other subjects, which may be called `post` or `sha256`.
            section = {}
        if re.fullmatch(TABLE_ROLE, role) and PERIOD.search(section[key]):
            sources = {f"{role}.{it}": source for it, source in keeper.editions(section, study).items()}
        for own, source in sources.items():
            roles[own] = keeper.kept(source, section)
            check_pin(urls.public(source), section.get("sha256"), roles[own])
            if role.startswith(commentary.ROLE):
                commentary.read_commentary(roles[own].path(store), roles[own].label)
            if urls.is_url(source):
                record = _record(source, section)
                downloads[record] = keeper.downloads[record]
    return Gathered(_with_unique_labels(roles), downloads)


@dataclass(frozen=True)
class _Keeper:
    """Copies or downloads each source once."""

    base: Path
    store: Path
    again: bool
    copies: dict[str, InputFile] = field(default_factory=dict)
    downloads: dict[str, Any] = field(default_factory=dict)

    def kept(self, source: str, section: dict[str, Any]) -> InputFile:
        if not urls.is_url(source):
            if source not in self.copies:
                self.copies[source] = keep(local_path(source, self.base), self.store)
            return self.copies[source]
        record, pin = _record(source, section), (section.get("sha256") or "").lower()
        if record not in self.downloads:
            self.downloads[record] = _download(source, section, pin, self.store, record, self.again)
        return InputFile(**self.downloads[record]["kept"])

    def editions(self, table: dict[str, Any], study: "Study") -> dict[str, str]:
        """The source of each period."""
        from vicinal.ingest.sources.editions import local_editions, remote_editions

        def get(address: str) -> Path:
            return self.kept(address, table).path(self.store)

        def is_kept(address: str) -> bool:
            path = self.store / "urls" / _record(address, table)
            return path.exists() and not read_json(path).get("unproved")

        if urls.is_url(table["source"]):
            return remote_editions(table["source"], study.periods, get, is_kept, self.again)
        found = local_editions(local_path(table["source"], self.base), study.periods)
        return {period: str(path.absolute()) for period, path in found.items()}


def _record(url: str, section: dict[str, Any]) -> str:
    body = [urls.expanded_body(post, url)] if (post := section.get("post")) else []
    return fingerprint(urls.expanded(url), *body) + ".json"


def awaits_review(study: "Study", base: Path) -> bool:
    """Whether it names a file of decisions that is not there."""
    source = study.reviewed
    return bool(source and not urls.is_url(source) and not local_path(source, base).exists())


def check_reviewed(study: "Study", base: Path) -> None:
    """To go on without the file would undo every correction."""
    if awaits_review(study, base):
        raise InputError(
            f"{local_path(str(study.reviewed), base)}: there is no such file (`reviewed`). Check the path, "
            "which starts at the study file, or run `vicinal validate` and save its workbook there."
        )


def check_pin(shown: str, pin: str | None, kept: InputFile) -> None:
    if pin and pin.lower() != kept.sha256:
        raise InputError(
            f"{shown}: its hash is {kept.sha256}, not the `sha256` that the study pins. "
            "Restore the pinned file, or pin this one."
        )


def _download(url: str, section: dict[str, Any], pin: str, store: Path, record: str, again: bool) -> Any:
    path = store / "urls" / record
    known = read_json(path) if path.exists() else None
    if known and not InputFile(**known["kept"]).is_in(store):
        known = None
    if known and (pin == known["kept"]["sha256"] if pin else not again):
        return {key: known[key] for key in ("kept", "validators")}

    from vicinal.ingest.sources.fetch import Download, fetch

    last = Download(InputFile(**known["kept"]), known["validators"]) if known else None
    download = fetch(url, section.get("token_env"), store, last, bool(pin), section.get("post"))
    if not known:
        # Without validators, so that a refresh can replace it.
        write_json(path, asdict(Download(download.kept)) | {"unproved": True})
    return asdict(download)


def remember(downloads: dict[str, Any], store: Path) -> None:
    """Make these copies the ones that their URLs stand for."""
    for record, download in downloads.items():
        write_json(store / "urls" / record, download)


def forget_unproved(store: Path) -> None:
    """After bad input, download again whatever no release has been made from: it may have been the fault."""
    for path in store.glob("urls/*.json"):
        if read_json(path).get("unproved"):
            path.unlink()


def _with_unique_labels(inputs: dict[str, InputFile]) -> dict[str, InputFile]:
    seen: Counter[str] = Counter()
    labelled = {}
    for role, kept in inputs.items():
        seen[kept.name] += 1
        labelled[role] = (
            kept if seen[kept.name] == 1 else replace(kept, label=f"{kept.name} ({seen[kept.name]})")
        )
    return labelled

"""What differs between the makings of two releases: data, boundaries, settings or software."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from vicinal.ingest.sources.gather import LOCATION_KEYS

CAUSES = ("data", "boundaries", "settings", "software")
# The study's top-level keys and input roles that can change the places, and their values.
PLACES = {"boundaries"}
VALUES = PLACES | {"tables", "variables", "population", "confidence", "periods", "reviewed", "confidential"}
# Those that change no finding.
WORDING = {"title", "organisation", "logo", "commentary", "headline"}
WORDING |= {"data_date", "language", "population_label", "rules", "compress", "hard_links"}
PRESENTATION = (".label", ".unit")


@dataclass(frozen=True)
class Difference:
    """`kind` is input, setting or software. `key` is an input's role, a dotted study key or a package."""

    kind: str
    key: str
    name: str
    old: str
    new: str
    cause: str


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[Difference]:
    """Compare two provenances."""
    labels = {entry["role"]: entry["label"] for entry in (*old["inputs"], *new["inputs"])}
    causes = {
        "boundaries": "boundaries",
        "weights": "boundaries",
        "logo": "settings",
        "commentary": "settings",
    }
    hashes = [{entry["role"]: entry["sha256"][:12] for entry in side["inputs"]} for side in (old, new)]
    software = [side["versions"] | {"vicinal code": side["software"]} | _plugins(side) for side in (old, new)]
    inputs = [
        Difference("input", role, labels[role], before, after, causes.get(role.partition(".")[0], "data"))
        for role, before, after in _unequal(*hashes)
    ]
    settings = [
        Difference("setting", key, key, before, after, "settings")
        for key, before, after in _unequal(dict(_flattened(old["study"])), dict(_flattened(new["study"])))
    ]
    packages = [
        Difference("software", name, name, before, after, "software")
        for name, before, after in _unequal(*software)
    ]
    # The code's hash covers the versions, so it adds nothing when one of them differs.
    return inputs + settings + ([row for row in packages if row.key != "vicinal code"] or packages)


def _plugins(provenance: Mapping[str, Any]) -> dict[str, str]:
    return {f"plugin {name}": it["hash"] for name, it in provenance.get("plugins", {}).items()}


def cause_of(reach: set[str] | None, found: list[Difference]) -> str:
    """The causes, joined by "+", of those differences whose key is in `reach`; without one, of any."""
    if reach is None:
        reach = {row.key.partition(".")[0] for row in found} - WORDING
    present = {
        row.cause
        for row in found
        if row.kind == "software"
        or (row.key.partition(".")[0] in reach and not row.key.endswith(PRESENTATION))
    }
    return "+".join(cause for cause in CAUSES if cause in present)


def _unequal(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    for key in {**old, **new}:
        if old.get(key, "") != new.get(key, ""):
            yield key, old.get(key, ""), new.get(key, "")


def _flattened(setting: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    if isinstance(setting, list) and path == ("tables",):
        setting = {str(number): table for number, table in enumerate(setting, 1)}
    if isinstance(setting, dict):
        for key, inner in setting.items():
            if key not in LOCATION_KEYS or path == ("variables",) or path[-1:] in (("columns",), ("where",)):
                yield from _flattened(inner, (*path, key))
    elif setting not in (None, []):
        yield ".".join(path), setting if isinstance(setting, str) else json.dumps(setting, ensure_ascii=False)

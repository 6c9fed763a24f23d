"""What a release records of its own making."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from vicinal.data.codes import Decision
from vicinal.ingest.sources.gather import section_role, table_role
from vicinal.release.folders import FORMAT_VERSION, PLAIN_FORMAT


def corrections_of(decisions: pd.DataFrame) -> list[dict[str, Any]]:
    """The decisions that changed a value. JSON has null for a missing number."""
    changed = decisions[decisions["decision"] != Decision.CONFIRM]
    return list(changed.astype(object).where(changed.notna(), None).to_dict("records"))


def provenance_of(
    plan: Mapping[str, Any], found: list[Any], versions: Mapping[str, str], compressed: bool = False
) -> dict[str, Any]:
    """provenance.json without its id and files. `found` is what was detected in the map and each table."""
    detected = dict(zip(["boundaries", *map(table_role, range(1, len(found)))], found, strict=True))

    def detected_in(role: str, label: str) -> Any:
        """Of a table's files by period, only the current one has anything."""
        own = detected.get(section_role(role), {})
        return own if role in detected or own.get("table") == label else {}

    return {
        "format_version": FORMAT_VERSION if compressed else PLAIN_FORMAT,
        "compressed": compressed,
        "previous": plan["previous"],
        "study_checked": True,
        "fingerprint": plan["fingerprint"],
        "seed": plan["study"]["seed"],
        "study": plan["study"],
        "inputs": [
            {"role": role, **kept, "detected": detected_in(role, kept["label"])}
            for role, kept in plan["inputs"].items()
        ],
        "software": plan["software"],
        "versions": dict(versions),
        "plugins": plan.get("plugins", {}),
    }

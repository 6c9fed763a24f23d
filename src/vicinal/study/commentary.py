"""The authors' own words: what they may be about, and the files that hold them."""

import codecs
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from vicinal.data.sections import SECTIONS
from vicinal.errors import InputError, suggestion

ROLE = "commentary."
MOST_BYTES = 100_000


def is_file(entry: str) -> bool:
    """Anything else is the text itself."""
    return bool(re.fullmatch(r"(?i).+\.md", entry))


def check_subjects(subjects: Iterable[str], variables: Collection[str], origin: str) -> None:
    for subject in subjects:
        if subject not in SECTIONS and subject not in variables:
            raise InputError(
                f"{origin}: commentary: {subject!r} is no variable, and none of the sections "
                f"({', '.join(SECTIONS)}). {suggestion(subject, [*variables, *SECTIONS])}"
            )


def read_commentary(path: Path, label: str) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{label}: cannot read the commentary ({error.strerror}). Check the path.") from None
    if len(content) > MOST_BYTES:
        raise InputError(f"{label}: a commentary has at most {MOST_BYTES:,} bytes. Shorten it.")
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return content.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{label}: not UTF-8 text. Save the commentary as UTF-8.") from None

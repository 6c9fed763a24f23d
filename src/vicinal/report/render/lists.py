"""Finds the lists that `Wording.listing` cut short, in the plain text of a document."""

from dataclasses import is_dataclass
from typing import Any

from vicinal.report.document import Cell, Figure
from vicinal.report.wording import Wording

PAGE = "report.html"


def for_page(say: Wording, *content: Any) -> list[tuple[str, str, list[str]]]:
    """What assets/lists.js needs to open the lists in `content`, and no others."""
    found = dict(say.cut_lists.within("\n".join(_texts(content))).values())
    return [(text, cut.more, list(cut.rest)) for text, cut in found.items()]


def for_print(say: Wording, text: str) -> str:
    """Each list is followed by the file that has the rest."""
    for end, (_, cut) in reversed(say.cut_lists.within(text).items()):
        text = f"{text[:end]} {say('format.rest_in', file=cut.file or PAGE)}{text[end:]}"
    return text


def _texts(content: Any) -> list[str]:
    texts, waiting = [], [content]
    while waiting:
        part = waiting.pop()
        if isinstance(part, str):
            texts.append(part)
        elif isinstance(part, Cell):
            texts += part.note, part.text
        elif isinstance(part, Figure):
            texts += part.note, part.title
        elif isinstance(part, list | tuple):
            waiting += part
        elif is_dataclass(part):
            waiting += vars(part).values()
    return texts[::-1]

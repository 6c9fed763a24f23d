"""What lists that end in "and 16 more" leave out. Sentences stay plain text: a list is known by its words."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

# Invisible. It tells apart lists that read the same and leave out different items.
WORD_JOINER = "\u2060"


@dataclass(frozen=True)
class Cut:
    """`more` stands for the `rest`, which `file` has too, if it is given."""

    more: str
    rest: tuple[str, ...]
    file: str


class CutLists:
    """`forms` are the messages that end such a list, with {count} for the number."""

    def __init__(self, forms: Iterable[str]) -> None:
        number = r"\d(?:[\d.,\u202f]*\d)?"
        ends = "|".join(number.join(map(re.escape, form.split("{count}"))) for form in forms)
        self._end = re.compile(f"({ends}){WORD_JOINER}*")
        self._by_end: dict[str, dict[str, Cut]] = defaultdict(dict)

    def add(self, text: str, cut: Cut) -> str:
        """The text to write."""
        while self._by_end[cut.more].setdefault(text, cut) != cut:
            text += WORD_JOINER
        return text

    def within(self, text: str) -> dict[int, tuple[str, Cut]]:
        """The lists in a text, by the position at which they end."""
        found = {}
        for match in self._end.finditer(text):
            known = self._by_end.get(match[1], {})
            if fitting := [it for it in known if text.endswith(it, 0, match.end())]:
                longest = max(fitting, key=len)
                found[match.end()] = longest, known[longest]
        return found

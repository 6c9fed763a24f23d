"""Markdown as the report's own blocks. Whatever is not emphasis, a list, a heading or a link stays text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from vicinal.report.document import Items, Prose, Span
from vicinal.report.wording import CONTROL

BLOCK_RULES = ["list", "heading", "lheading", "reference"]
INLINE_RULES = ["emphasis", "link", "autolink", "image", "backticks", "escape", "entity", "newline"]
ADDRESS = re.compile(r"(?i)(https?://|mailto:)\S{1,2000}")
BREAKS = {"softbreak": " ", "hardbreak": "\n"}


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(ADDRESS.fullmatch(url))


def prose(text: str) -> list[Prose | Items]:
    return _blocks(iter(_Parser("zero").enable(BLOCK_RULES + INLINE_RULES).parse(text)))


def _blocks(tokens: Iterator[Token]) -> list[Prose | Items]:
    """Up to the end of the list item that the tokens are in, if any."""
    blocks: list[Prose | Items] = []
    items: list[list[Prose | Items]] = []
    is_heading = False
    for token in tokens:
        if token.type == "list_item_close":
            break
        if token.type in ("bullet_list_open", "ordered_list_open"):
            items = []
            blocks.append(Items(items, int(token.attrs.get("start", 1)) if token.tag == "ol" else None))
        elif token.type == "list_item_open":
            items.append(_blocks(tokens))
        elif token.children:
            blocks.append(Prose(list(_spans(token.children)), is_heading))
        is_heading = token.type == "heading_open"
    return blocks


def _spans(tokens: Iterable[Token]) -> Iterator[Span]:
    depth: Counter[str] = Counter()
    link = ""
    for token in tokens:
        depth[token.tag] += token.nesting
        if token.tag == "a":
            link = str(token.attrs.get("href", ""))
        text = f"![{token.content}]({token.attrs['src']})" if token.type == "image" else token.content
        if text := BREAKS.get(token.type, CONTROL.sub(" ", text)):
            yield Span(text, depth["strong"] > 0, depth["em"] > 0, link)

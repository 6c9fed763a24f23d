"""The encoding of text."""

import codecs
import re

import chardet

from vicinal.errors import InputError

BLOCK_BYTES = 1 << 17
# Offered the DOS, Mac and rare ISO code pages too, chardet takes German and French tables for Maltese.
ENCODINGS = [
    *("ascii", "utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1258))),
    *("iso8859-2", "koi8-r", "euc_jis_2004", "gb18030", "big5hkscs"),
]
# A few place names fit several languages about as well, and most legacy tables are Western European.
PRIOR = {"cp1252": 1.6}
WIDE_TEXT_NULS = 1 / 8


def detect_encoding(content: bytes | bytearray) -> str:
    """The codec's name."""
    guesses = chardet.detect_all(
        _sample(content), ignore_threshold=True, include_encodings=ENCODINGS, compat_names=False
    )
    best = max(guesses, key=lambda guess: guess["confidence"] * PRIOR.get(guess["encoding"] or "", 1))
    return codecs.lookup(best["encoding"] or "utf-8").name


def decoded(content: bytes | bytearray, encoding: str, origin: str) -> str:
    """The text, without a byte-order mark."""
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        remedy = "The file is cut short: download it again" if error.end == len(content) else "Set `encoding`"
        raise InputError(f"{origin}, line {line}: this is not {encoding} text. {remedy}.") from None


def _sample(content: bytes | bytearray) -> bytes:
    """The first cells that are not plain ASCII, written as the prose that chardet knows."""
    starts = range(0, len(content), BLOCK_BYTES)
    start = next((at for at in starts if not content[at : at + BLOCK_BYTES].isascii()), 0)
    block = bytes(content[start : start + 2 * BLOCK_BYTES])
    # UTF-16 is told by the rhythm of its zero bytes, which cutting it into cells would break.
    if block.isascii() or block.count(0) > WIDE_TEXT_NULS * len(block):
        return block
    cells = re.split(rb'[\r\n\t,;"]|  +', block)
    if start + len(block) < len(content):
        cells.pop()  # It may end inside a character.
    words = b" ".join([b"", *dict.fromkeys(cell for cell in cells if not cell.isascii()), b""])
    return re.sub(rb" [A-Z]", lambda initial: initial[0].lower(), words)

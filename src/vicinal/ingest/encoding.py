"""The encoding of text."""

import codecs
import re

import chardet

BLOCK_BYTES = 1 << 18


def detect_encoding(content: bytes | bytearray) -> str:
    """The codec's name, from the first cells that are not plain ASCII. Rows of digits only blur the guess."""
    starts = range(0, len(content), BLOCK_BYTES)
    start = next((at for at in starts if not content[at : at + BLOCK_BYTES].isascii()), 0)
    block = content[start : start + 2 * BLOCK_BYTES]
    sample = b"\n".join(cell for cell in re.split(rb'[\r\n\t,;"]|  +', block) if not cell.isascii())
    # Offered the DOS, Mac and rare ISO code pages too, chardet takes German and French tables for Maltese.
    guess = chardet.detect(
        sample or block,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=["utf-7"],
        compat_names=False,
    )
    return codecs.lookup(guess["encoding"] or "utf-8").name

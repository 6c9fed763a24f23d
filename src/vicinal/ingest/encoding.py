"""The encoding of text."""

import codecs

import chardet

BLOCK_BYTES = 1 << 16


def detect_encoding(content: bytes | bytearray) -> str:
    """The codec's name, from the first stretch of `content` that is not plain ASCII."""
    starts = range(0, len(content), BLOCK_BYTES)
    start = next((at for at in starts if not content[at : at + BLOCK_BYTES].isascii()), 0)
    # Offered the DOS, Mac and rare ISO code pages too, chardet takes German and French tables for Maltese.
    guess = chardet.detect(
        content[start : start + 2 * BLOCK_BYTES],
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=["utf-7"],
        compat_names=False,
    )
    return codecs.lookup(guess["encoding"] or "utf-8").name

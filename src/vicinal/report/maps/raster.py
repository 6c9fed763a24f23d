"""A picture of few inks, as a PNG and as a PDF that holds the same compressed rows."""

import struct
from collections.abc import Sequence

import numpy as np
from isal import isal_zlib

from vicinal.frames import Integers

SIGNATURE = b"\x89PNG\r\n\x1a\n"
WITH_PALETTE = 3
# The PNG filter that stores a row as its difference from the one above.
FROM_ABOVE = 2


def png(pixels: Integers, inks: Sequence[str]) -> bytes:
    """`pixels` are bytes, an even number across, that index the `inks`. Pillow takes five times as long."""
    height, width = pixels.shape
    bits = 4 if len(inks) <= 16 else 8
    rows = np.full((height, 1 + width * bits // 8), FROM_ABOVE, np.uint8)
    rows[:, 1:] = pixels[:, ::2] * np.uint8(16) + pixels[:, 1::2] if bits == 4 else pixels
    rows[1:, 1:] -= rows[:-1, 1:]
    chunks = (
        b"IHDR" + struct.pack(">IIBB3x", width, height, bits, WITH_PALETTE),
        b"PLTE" + bytes.fromhex("".join(inks).replace("#", "")),
        b"IDAT" + isal_zlib.compress(rows.data, isal_zlib.Z_BEST_COMPRESSION),
        b"IEND",
    )
    return SIGNATURE + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", isal_zlib.crc32(chunk))
        for chunk in chunks
    )


def as_pdf(picture: bytes) -> bytes:
    """Of what `png` gives. typst copies a PDF, but makes a PNG full colour and compresses that anew."""
    chunks = _chunks(picture)
    width, height, bits = struct.unpack_from(">IIB", chunks[b"IHDR"])
    palette = chunks[b"PLTE"]
    page = f"/Type/Page/Parent 2 0 R/MediaBox[0 0 {width} {height}]/Contents 4 0 R"
    image = (
        f"/Type/XObject/Subtype/Image/Width {width}/Height {height}/BitsPerComponent {bits}"
        f"/ColorSpace[/Indexed/DeviceRGB {len(palette) // 3 - 1}<{palette.hex()}>]"
        f"/Filter/FlateDecode/DecodeParms<</Predictor 15/Columns {width}/BitsPerComponent {bits}>>"
    )
    return _file(
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<<{page}/Resources<</XObject<</Map 5 0 R>>>>>>".encode(),
        _stream("", f"{width} 0 0 {height} 0 0 cm/Map Do".encode()),
        _stream(image, chunks[b"IDAT"]),
    )


def _chunks(picture: bytes) -> dict[bytes, bytes]:
    chunks, start = {}, len(SIGNATURE)
    while start < len(picture):
        size, kind = struct.unpack_from(">I4s", picture, start)
        chunks[kind] = picture[start + 8 : start + 8 + size]
        start += size + 12
    return chunks


def _stream(entries: str, content: bytes) -> bytes:
    return f"<<{entries}/Length {len(content)}>>stream\n".encode() + content + b"\nendstream"


def _file(*objects: bytes) -> bytes:
    """They are numbered from 1, and the first is the root."""
    body, size = b"%PDF-1.4\n", len(objects) + 1
    index = f"xref\n0 {size}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    return body + f"{index}trailer<</Size {size}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n".encode()

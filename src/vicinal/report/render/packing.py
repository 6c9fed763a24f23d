"""Forms of arrays that compress well."""

import base64
from collections.abc import Iterable, Iterator

import numpy as np
from isal import isal_zlib

from vicinal.frames import Floats, Integers

# Twenty bits of a mantissa hold the digits shown; zeroing the other 32 halves the size.
KEPT_BITS = np.uint64(0xFFFF_FFFF << 32)


def deflated(pieces: Iterable[bytes]) -> str:
    """Base64 of a zlib stream."""
    stream = isal_zlib.compressobj(isal_zlib.Z_BEST_COMPRESSION)
    return base64.b64encode(b"".join([*map(stream.compress, pieces), stream.flush()])).decode()


def planes(arrays: dict[str, np.ndarray]) -> Iterator[bytes]:
    """Of each array: all first bytes, then all second bytes, and so on. It is let go once it is given."""
    for name in list(arrays):
        for plane in np.ascontiguousarray(arrays.pop(name)).reshape(-1, 1).view(np.uint8).T:
            yield plane.tobytes()


def shortened(shown: Floats) -> Floats:
    """Whole numbers stay exact."""
    is_whole, bits = shown == np.rint(shown), np.array(shown, order="C").view(np.uint64)
    return np.bitwise_and(bits, KEPT_BITS, out=bits, where=~is_whole).view(np.float64)


def folded(steps: Integers) -> Integers:
    """0, -1, 1, -2 ... as 0, 1, 2, 3 ..., so that the high bytes of small steps are zero."""
    return np.where(steps < 0, -2 * steps - 1, 2 * steps)

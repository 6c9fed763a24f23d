"""Forms of arrays that compress well."""

import base64

import numpy as np
from isal import isal_zlib

from vicinal.frames import Floats, Integers

# Twenty bits of a mantissa hold the digits shown; zeroing the other 32 halves the size.
SPARE_BITS = np.uint64(32)


def deflated(content: bytes) -> str:
    """Base64 of a zlib stream."""
    return base64.b64encode(isal_zlib.compress(content, isal_zlib.Z_BEST_COMPRESSION)).decode()


def shortened(shown: Floats) -> Floats:
    """Whole numbers stay exact."""
    bits = np.ascontiguousarray(shown).view(np.uint64)
    return np.where(shown == np.rint(shown), shown, (bits >> SPARE_BITS << SPARE_BITS).view(np.float64))


def folded(steps: Integers) -> Integers:
    """0, -1, 1, -2 ... as 0, 1, 2, 3 ..., so that the high bytes of small steps are zero."""
    return np.where(steps < 0, -2 * steps - 1, 2 * steps)

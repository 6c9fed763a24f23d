"""The published detectors by name."""

from collections.abc import Callable

from vicinal.outliers.published.chen import chen
from vicinal.outliers.published.ernst import ernst
from vicinal.outliers.published.filzmoser import filzmoser
from vicinal.outliers.published.harris import harris
from vicinal.outliers.published.neighbourhoods import Detection
from vicinal.outliers.published.ssmrcd import ssmrcd

# Each takes complete values (n, p), points (n, d) and k. It raises NotApplicableError(Reason) if it
# cannot apply.
PUBLISHED: dict[str, Callable[..., Detection]] = {
    "chen": chen,
    "harris": harris,
    "filzmoser": filzmoser,
    "ernst": ernst,
    "ssmrcd": ssmrcd,
}
# These compare each unit with its k nearest, and take the `search` that finds them.
BY_NEAREST = frozenset(PUBLISHED) - {"harris"}

"""The largest inputs that are read. Larger ones are refused before they fill the memory."""

from vicinal.errors import InputError

LIMITS = {
    "bytes": 4_000_000_000,
    "unzipped bytes": 4_000_000_000,
    "columns": 10_000,
    "cells": 1_000_000_000,
    "workbook cells": 50_000_000,
    "Stata or SPSS cells": 50_000_000,
    "cube cells": 20_000_000,
    "bytes of JSON": 1_000_000_000,
    "pages": 10_000,
    "units": 1_000_000,
    "periods": 500,
    "places times periods": 5_000_000,
}


def check_limit(what: str, size: int, origin: str) -> None:
    """Refuse `size` if it is beyond the limit named `what`."""
    if size > LIMITS[what]:
        raise InputError(
            f"{origin}: {size:,} {what} is beyond the limit of {LIMITS[what]:,}. "
            "Export only the area, period and columns that the study needs."
        )

"""The bulky files of a large map, in the forms that readers of CSV files and GeoPackages open directly."""

import gzip
import shutil
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

MOST_PLAIN_PLACES = 20_000
# The usual level 6 takes up to five times as long, and saves a sixth at most.
LEVEL = 1


def is_compressed(asked: bool | None, places: int) -> bool:
    """By places, not bytes, so that a study's files keep their names from release to release."""
    return places > MOST_PLAIN_PLACES if asked is None else asked


def gzip_file(path: Path) -> None:
    """Replace a file by `path`.gz, whose bytes depend on its content alone."""
    with path.open("rb") as plain, gzip.GzipFile(f"{path}.gz", "wb", LEVEL, mtime=0) as packed:
        shutil.copyfileobj(plain, packed)
    path.unlink()


def zip_file(path: Path) -> None:
    """The same as `path`.zip. A member that is opened by name has no date."""
    with ZipFile(f"{path}.zip", "w", ZIP_DEFLATED, compresslevel=LEVEL) as archive:
        is_huge = path.stat().st_size > 2**30
        with path.open("rb") as plain, archive.open(path.name, "w", force_zip64=is_huge) as packed:
            shutil.copyfileobj(plain, packed)
    path.unlink()

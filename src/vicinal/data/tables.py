"""What a published table declares about itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    """A file of a release's tables/."""

    name: str

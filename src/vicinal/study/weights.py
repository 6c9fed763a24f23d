"""The keys that say who neighbours whom."""

from typing import Literal, Self

from pydantic import Field, model_validator

from vicinal.study.section import Section


class Links(Section):
    """Corrections to the neighbour rule, such as a bridge or a ferry. Each applies both ways."""

    add: list[tuple[str, str]] = []
    """Pairs of codes that become neighbours."""
    remove: list[tuple[str, str]] = []
    """Pairs of codes that stop being neighbours."""


class Weights(Section):
    """Who neighbours whom."""

    rule: Literal["queen", "rook", "knn", "distance", "file"] = "queen"
    """Shapes that touch (`queen`) or share a border (`rook`), the `k` nearest, all within `distance_m`, or a
    GAL file."""
    style: Literal["row", "binary", "global"] = "row"
    """Weights sum to one per unit (`row`), are all one (`binary`), or are equal and scaled over the map."""
    tolerance_m: float | None = Field(None, ge=0)
    """Gaps up to this many metres count as contact. Absent: 1, or on a `planar` map at most a thousandth of a
    typical shape's width."""
    k: int = Field(6, ge=1)
    """Neighbours per unit under `knn`."""
    distance_m: float | None = Field(None, gt=0)
    """The radius of `distance`, between centroids."""
    source: str | None = None
    """The GAL file of `file`: a path or a URL."""
    links: Links = Links()
    """Pairs to add or remove."""

    @model_validator(mode="after")
    def _rule_has_its_keys(self) -> Self:
        for rule, key in (("distance", "distance_m"), ("file", "source")):
            if (self.rule == rule) != (getattr(self, key) is not None):
                raise ValueError(f"`rule: {rule}` and `{key}` go together; set both or neither")
        if self.rule != "knn" and self.k != Weights.model_fields["k"].default:
            raise ValueError("`k` only applies to `rule: knn`; set that rule or remove `k`")
        return self

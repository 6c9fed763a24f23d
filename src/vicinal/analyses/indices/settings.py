"""The study's `indices`."""

from typing import Self

from pydantic import model_validator

from vicinal.data.index_parts import signed_weights
from vicinal.study.section import Section


class Index(Section):
    """A composite index, by its name, as in `deprivation: {up: [poverty], down: [income]}`."""

    up: list[str] = []
    """The variables that raise it."""
    down: list[str] = []
    """The variables that lower it."""
    weights: dict[str, float] = {}
    """By variable, above 0. One that is not named has 1."""
    label: str | None = None
    """What the report calls it."""

    @property
    def variables(self) -> list[str]:
        return [*self.up, *self.down]

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        signed_weights(self.up, self.down, self.weights)
        return self

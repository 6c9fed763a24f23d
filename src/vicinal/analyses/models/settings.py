"""The study's `models`."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from vicinal.study.section import Section


class Model(Section):
    """A regression, by its name, as in `poverty: {explain: poverty, by: [income, seniors]}`."""

    explain: str
    """The variable to explain."""
    by: Annotated[
        list[str], Field(min_length=1), BeforeValidator(lambda it: [it] if isinstance(it, str) else it)
    ]
    """The variables to allow for. One that follows from those before it is left out."""

    @property
    def variables(self) -> list[str]:
        return [self.explain, *dict.fromkeys(self.by)]

    @model_validator(mode="after")
    def _is_not_circular(self) -> Self:
        if self.explain in self.by:
            raise ValueError(f"{self.explain!r} cannot explain itself. Remove it from `by`")
        return self

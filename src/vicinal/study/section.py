"""What every part of a study file has in common."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from vicinal.errors import suggestion


class Section(BaseModel):
    """A mapping in a study file. An unknown key is an error that suggests the nearest one."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        serialize_by_alias=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in given:
                if key not in known:
                    raise ValueError(f"unknown key {key!r}. {suggestion(str(key), known)}")
        return given

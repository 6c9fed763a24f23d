"""Read a study file, and turn whatever is wrong with it into one message."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from vicinal.errors import InputError
from vicinal.study.body import LITERAL, Unquoted
from vicinal.study.model import Study

MAX_STUDY_BYTES = 2_000_000
SHOWN_FAULTS = 5
PASTED_SPACE = rb"(?m)(^ *|:)\xc2\xa0"
MERGE_TAG = "tag:yaml.org,2002:merge"


class _TextLoader(yaml.SafeLoader):
    """Leaves scalars as text for the model to convert: YAML reads `NO` as false and `01000` as 512."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.tag != MERGE_TAG:
                if key.value in seen:
                    problem = f"the key {key.value!r} appears twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return node


_TextLoader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile("^(~|null|)$"), ["~", "n", ""])
_TextLoader.add_implicit_resolver(MERGE_TAG, re.compile("^<<$"), ["<"])
_TextLoader.add_implicit_resolver("!unquoted", LITERAL, list("tf-0123456789"))
_TextLoader.add_constructor("!unquoted", lambda _, node: Unquoted(node.value))


def read_settings(path: Path) -> Any:
    """The content of a study file, unchecked, with every scalar as text."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_STUDY_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read the study file ({error.strerror}). Check the path.") from None
    if len(content) > MAX_STUDY_BYTES:
        raise InputError(
            f"{path}: too large for a study file. Give the YAML file that `vicinal init` prints."
        )
    try:
        return yaml.load(content, _TextLoader)
    except yaml.MarkedYAMLError as error:
        raise InputError(f"{path}, {_syntax_fault(error, content)}") from None
    except yaml.YAMLError:
        raise InputError(f"{path}: not UTF-8 text. Save the study file as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply for a study file. Check its brackets.") from None


def validated(model: type[Study], mapping: object, origin: str) -> Study:
    """The study that a mapping describes. `origin` names it in messages."""
    if not isinstance(mapping, Mapping):
        raise InputError(
            f"{origin}: a study is a mapping with at least `boundaries: {{source: FILE, id: COLUMN}}`. "
            "`vicinal init` writes one."
        )
    # A heading with nothing under it, such as `weights:`, asks for the defaults.
    given = {key: value for key, value in mapping.items() if value is not None}
    try:
        study = model.model_validate(given)
    except ValidationError as error:
        faults = _faults(error.errors(), given)
        raise InputError("\n".join(f"{origin}: {fault}" for fault in faults[:SHOWN_FAULTS])) from None
    if study.variables:
        study.check_variables(study.variables, origin)
    return study


def _syntax_fault(error: yaml.MarkedYAMLError, content: bytes) -> str:
    problem = error.problem or "not valid YAML"
    if r"'\t'" in problem:
        remedy = "Use spaces, not tabs."
    elif "twice" in problem:
        remedy = "Keep one."
    elif re.search(PASTED_SPACE, content):
        remedy = "Replace the no-break spaces after colons and in the indentation by plain ones."
    else:
        remedy = "Check the indentation and brackets, and put text with : # % , or \\ in single quotes."
    return f"line {error.problem_mark.line + 1 if error.problem_mark else 1}: {problem}. {remedy}"


def _faults(errors: list[ErrorDetails], given: object) -> list[str]:
    """One sentence per faulty key. A key with several allowed forms reports the form that got furthest."""
    by_keys: dict[tuple[str | int, ...], ErrorDetails] = {}
    for error in errors:
        keys = _keys(error, given)
        if keys not in by_keys or (_wrong_type(by_keys[keys]) and not _wrong_type(error)):
            by_keys[keys] = error
    return [
        _sentence(keys, error)
        for keys, error in by_keys.items()
        if not any(len(other) > len(keys) and other[: len(keys)] == keys for other in by_keys)
    ]


def _wrong_type(error: ErrorDetails) -> bool:
    return error["type"].endswith("_type")


def _keys(error: ErrorDetails, given: Any) -> tuple[str | int, ...]:
    """The error's location without the names that pydantic gives to the members of a union."""
    keys = []
    for key in error["loc"]:
        in_list = isinstance(given, list) and isinstance(key, int) and key < len(given)
        if in_list or (isinstance(given, Mapping) and key in given):
            keys.append(key)
            given = given[key]
    return (*keys, error["loc"][-1]) if error["type"] == "missing" else tuple(keys)


def _sentence(keys: tuple[str | int, ...], error: ErrorDetails) -> str:
    place = "".join(f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")
    if error["type"] == "missing":
        return f"`{place}` is missing. Add it."
    if error["type"] == "value_error":
        message = str(error["ctx"]["error"])
        return (f"in `{place}`, " if place else "") + message + ("" if message[-1] in ".?" else ".")
    expected = error["msg"].replace("Input should", "should").replace("a valid dictionary", "a mapping")
    expected = re.sub(r" or instance of \w+", " of keys to values", expected)
    value = error["input"]
    if value is None:
        return f"`{place}` is empty. Give it a value or remove it; text that starts with # needs quotes."
    found = "a mapping" if isinstance(value, dict) else "a list" if isinstance(value, list) else _shown(value)
    remedy = "Put the text in quotes." if isinstance(value, bool) else "Correct it."
    return f"`{place}` is {found}, but {expected[0].lower()}{expected[1:]}. {remedy}"


def _shown(value: object) -> str:
    return "a URL" if "://" in str(value) else repr(value)[:60]  # A URL may hold a secret.

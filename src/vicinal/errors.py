"""The ways in which work stops for a reason that users can act on."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice


class InputError(ValueError):
    """Bad input. The message names the file, the place in it and the remedy; commands exit with 2."""


class ReadingError(InputError):
    """Bad input that was met while reading, so that the message may quote a cell."""


class RunError(RuntimeError):
    """A run stopped for a reason outside its inputs. The message gives the cause; commands exit with 1."""


class FetchError(RunError):
    """A server did not deliver a source."""


class NotFoundError(FetchError):
    """The server has nothing at this address."""


class NotApplicableError(ValueError):
    """A method cannot apply to these data. It becomes `not_tested` with a reason and never fails a run."""


def exit_code(error: BaseException) -> int:
    return 2 if isinstance(error, InputError) else 1


def some(values: Iterable[object], limit: int = 5) -> str:
    """The first few values, quoted, for a message."""
    values = list(values)
    shown = ", ".join(repr(str(value)) for value in islice(values, limit))
    return shown if len(values) <= limit else f"{shown} and {len(values) - limit} more"


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to a misspelt word, or lists the choices."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from {some(by_folded.values(), limit=12)}."

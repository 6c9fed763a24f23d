"""What is raised when a condition of Stein's method fails."""

from vicinal.errors import InputError


class ConditionError(InputError):
    """A law or function breaks a condition of the formula. The message names the condition."""


class InfiniteError(ConditionError):
    """An expectation that the formula needs is infinite."""

    def __init__(self, what: str) -> None:
        super().__init__(f"This needs {what} to be finite, and it is infinite.")

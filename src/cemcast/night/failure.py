"""A step that failed, as the user is told of it."""

import traceback
from dataclasses import dataclass

from cemcast.errors import InputError, first_line


@dataclass(frozen=True)
class Failure:
    """`traceback` is empty if the user's input was at fault, since `text` then has the remedy."""

    text: str
    traceback: str = ""

    @classmethod
    def of(cls, step: str, error: Exception) -> "Failure":
        if isinstance(error, InputError):
            return cls(str(error))
        details = "".join(traceback.format_exception(error))
        return cls(f"{step} failed: {first_line(error)}", details)

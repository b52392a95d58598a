"""The errors that a user can put right."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class InputError(ValueError):
    """A file, setting or argument can't be used. The message gives place, cause and remedy."""


class DamagedFileError(InputError):
    """A file that cemcast stored is gone, or is no longer what was written."""

    def __init__(self, path: Path, remedy: str) -> None:
        super().__init__(path, remedy)
        self.path, self.remedy = path, remedy

    @property
    def cause(self) -> str:
        return f"{self.path} is missing or damaged"

    def __str__(self) -> str:
        return f"{self.cause}. {self.remedy}"


def first_line(error: Exception) -> str:
    """The gist of a library's error, whose text may run to pages."""
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the choice that was probably meant, or else all of them."""
    known = list(choices)
    if close := get_close_matches(word, known, n=1):
        return f'Did you mean "{close[0]}"?'
    return f"Choose from: {', '.join(known)}."

"""The one error that a user can put right."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, setting or argument can't be used. The message gives place, cause and remedy."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the choice that was probably meant, or else all of them."""
    known = list(choices)
    if close := get_close_matches(word, known, n=1):
        return f'Did you mean "{close[0]}"?'
    return f"Choose from: {', '.join(known)}."

"""The words in `synonyms.toml`, and how a lab's text is matched against them."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from cemcast.settings import LOOKALIKES

_TOKEN = re.compile(r"0[.,]\d+|\d+|[\u3400-\u9fff%]|μ|[^\W\d_\u3400-\u9fffμ]+")
_LONGEST = 9  # tokens in one entry


@dataclass(frozen=True)
class Word:
    """A word that was found in a text.

    `table` and `meaning` say where `synonyms.toml` lists it, and `rank` is its place in that list.
    For a number or an unlisted word, `table` is None and `meaning` is the word itself.
    """

    table: str | None
    meaning: str
    rank: int = 0


def tokens(text: str) -> list[str]:
    """Cut a text into words and numbers, dropping case, accents and punctuation.

    >>> tokens("Résistance_28j (N/mm²)")
    ['resistance', '28', 'j', 'n', 'mm', '2']
    """
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    parted = re.sub(r"(?<=[a-zа-я])(?=[A-ZА-Я])", " ", plain)
    return _TOKEN.findall(parted.casefold().translate(LOOKALIKES))


def fold(text: str) -> str:
    """Join a text's tokens, so that all ways of writing one word or header become equal."""
    return "".join(tokens(text))


def spellings(table: str, meaning: str) -> list[str]:
    """List the entries for one meaning, as the file has them."""
    return [entry.strip() for entry in _synonyms()[table][meaning].split(",")]


@cache
def entries(*tables: str) -> dict[str, Word]:
    """Index these tables' entries by their folded text. Of two equal entries the first counts."""
    found: dict[str, Word] = {}
    for table in tables:
        for meaning in _synonyms()[table]:
            for rank, entry in enumerate(spellings(table, meaning)):
                found.setdefault(fold(entry), Word(table, meaning, rank))
    return found


def meaning(text: str, table: str) -> str | None:
    """Look a whole text up in one table, and give its meaning, or None if it is not listed."""
    word = entries(table).get(fold(text))
    return word.meaning if word else None


def words(text: str, *tables: str) -> list[Word]:
    """Cut a text into these tables' entries, leaving as few tokens unknown as possible.

    Of equally good cuts, the one with the fewest words wins. Taking the longest entry first would
    go wrong: "Tage N/mm²" starts with "Tagen".
    """
    known, parts = entries(*tables), tokens(text)
    best: dict[int, tuple[int, list[Word]]] = {len(parts): (0, [])}  # for the text from a token on
    for start in reversed(range(len(parts))):
        cuts = [
            (best[end][0], [word, *best[end][1]])
            for end in range(min(len(parts), start + _LONGEST), start, -1)
            if (word := known.get("".join(parts[start:end])))
        ]
        unknown, rest = best[start + 1]
        cuts.append((unknown + 1, [Word(None, parts[start]), *rest]))
        best[start] = min(cuts, key=lambda cut: (cut[0], len(cut[1])))
    return best[0][1]


@cache
def _synonyms() -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__package__).joinpath("synonyms.toml").read_text(encoding="utf-8"))

"""The columns that may yet be inputs, and the verdicts on them so far."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import pandas as pd

from cemcast.studies.tables.leaks.claims import Trust
from cemcast.studies.tables.table import blank, is_text, level_keys, to_floats


@dataclass
class Verdicts:
    """The columns that are no inputs and those that can't be told, each with the reason."""

    bookkeeping: dict[str, str] = field(default_factory=dict)
    results: dict[str, str] = field(default_factory=dict)
    unclear: dict[str, str] = field(default_factory=dict)

    def open(self, columns: Iterable[str]) -> list[str]:
        """Keep the columns that have no verdict yet."""
        judged = self.bookkeeping | self.results | self.unclear
        return [column for column in columns if column not in judged]


class Candidates:
    """The columns of `trust`: those with numbers in `values`, and those with text in `texts`."""

    def __init__(
        self, table: pd.DataFrame, trust: dict[str, Trust], age: str | None, verdicts: Verdicts
    ) -> None:
        self.trust, self.age, self.verdicts = trust, age, verdicts
        kept = {c: table[c] for c in trust if c not in verdicts.bookkeeping}
        texts = {c: level_keys(own).mask(blank(own)) for c, own in kept.items() if is_text(own)}
        numbers = {c: to_floats(own) for c, own in kept.items() if c not in texts}
        self.texts, self.values = (pd.DataFrame(each, table.index) for each in (texts, numbers))
        self.ages = self.values.get(age)

    def doubted(self, most: Trust = Trust.NONE) -> list[str]:
        """List the open columns of numbers whose headers earn this trust at most."""
        return [c for c in self.verdicts.open(self.values) if self.trust[c] <= most]

    def encoded(self, columns: Sequence[str]) -> pd.DataFrame:
        """Give these columns as numbers, with a column of 0 and 1 for each level of a text."""
        levels = [pd.get_dummies(self.texts[c], c, dtype=float) for c in columns if c in self.texts]
        return pd.concat([self.values.filter(columns), *levels], axis=1)

"""The columns that a model reads."""

from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import numpy as np
import pandas as pd

from cemcast.records.columns import category_columns, strength, strength_age, value_columns
from cemcast.records.prefixes import split_prefix
from cemcast.records.quantities import quantity_of
from cemcast.records.timeline import age_of
from cemcast.settings import Settings

MIN_PER_CATEGORY = 5
MOST_CATEGORIES = 12
ORDINARY_INPUTS = 20  # numbers: about as many as the oxides, their moduli and the physical tests


@dataclass(frozen=True)
class ColumnLayout:
    """The columns that a model reads, in the order of its arrays.

    A category is in `inputs` once for each of its values, which `levels` names. For a number,
    `levels` has None.
    """

    inputs: tuple[str, ...]
    levels: tuple[str | None, ...]
    ages: tuple[int, ...]  # of the strengths; the last is the one that is forecast
    delays: dict[str, int]
    usual: float  # the median strength at the target age

    @classmethod
    def of(cls, records: pd.DataFrame, settings: Settings) -> ColumnLayout:
        """Choose each column that is known before the result and varies among tested samples.

        A column that is neither ours nor among the user's inputs is left out, since it may have
        been calculated from the result.
        """
        labelled = records[records[settings.target].notna()]
        categories = category_columns(settings)
        entries: list[tuple[str, str | None]] = []
        ages = [settings.target_age]
        for column in sorted(value_columns(labelled.columns)):
            age = age_of(column, settings.delays)
            joined = split_prefix(column)[0] and labelled[column].dtype.kind in "fiu"
            known = column in (*categories, *settings.inputs) or quantity_of(column) or joined
            if not known or age >= settings.target_age or labelled[column].nunique() < 2:
                continue
            if strength_age(column):
                ages.append(age)
            elif column in categories:
                counts = category_names(labelled[column]).value_counts().head(MOST_CATEGORIES)
                entries += [(column, n) for n in sorted(counts.index[counts >= MIN_PER_CATEGORY])]
            else:
                entries.append((column, None))
        return cls(
            tuple(column for column, _ in entries),
            tuple(level for _, level in entries),
            tuple(sorted(ages)),
            settings.delays,
            float(labelled[settings.target].median()),
        )

    @property
    def strengths(self) -> list[str]:
        return [strength(age) for age in self.ages]

    @property
    def columns(self) -> list[str]:
        return [*dict.fromkeys(self.inputs), *self.strengths]

    @property
    def numbers(self) -> list[str]:
        pairs = zip(self.inputs, self.levels, strict=True)
        return [*(column for column, level in pairs if level is None), *self.strengths]

    @property
    def is_crowded(self) -> bool:
        """Whether there are so many inputs that a model must first find those that matter."""
        return self.levels.count(None) > ORDINARY_INPUTS

    @property
    def is_category(self) -> np.ndarray:
        return np.array([level is not None for level in self.levels], dtype=bool)

    def encode(self, records: pd.DataFrame) -> np.ndarray:
        """The table (samples, inputs). A category that it lacks, as a new mill, is unknown."""
        encoded = []
        for column, entries in groupby(zip(self.inputs, self.levels, strict=True), itemgetter(0)):
            if (levels := [level for _, level in entries]) == [None]:
                encoded.append(records[column].to_numpy(float, na_value=np.nan))
            else:
                names = category_names(records[column]).to_numpy(object)
                is_level = names == np.array(levels)[:, None]
                encoded += list(np.where(is_level.any(axis=0), is_level, np.nan))
        return np.array(encoded, dtype=float).reshape(len(encoded), len(records)).T


def category_names(column: pd.Series) -> pd.Series:
    """Categories as text. Another program's CSV reader may have made 2.0 of mill "02"."""
    found = column.dropna().unique()
    numbers = pd.to_numeric(pd.Series(found, dtype=object), errors="coerce")
    names = [str(v) if pd.isna(n) else f"{n:.15g}" for v, n in zip(found, numbers, strict=True)]
    return column.map(dict(zip(found, names, strict=True)))

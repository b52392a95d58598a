"""Judges each column by its header and its values, with the surest tests first."""

from collections.abc import Sequence

import pandas as pd

from cemcast.learning.cores import serial_algebra
from cemcast.studies.tables.leaks import bookkeeping, claims
from cemcast.studies.tables.leaks.beside_target import SUSPECT, BesideTarget
from cemcast.studies.tables.leaks.candidates import Candidates, Verdicts
from cemcast.studies.tables.leaks.claims import Trust
from cemcast.studies.tables.leaks.resemblance import Pairing
from cemcast.studies.tables.mixes import age_column, changing_with_age
from cemcast.studies.tables.table import is_text, split_column, to_floats

MOST_ROWS = 600  # to compare with a target


@serial_algebra()
def judge_columns(
    table: pd.DataFrame, targets: Sequence[str], age: str | None = None, given: Sequence[str] = ()
) -> Verdicts:
    """Judge every column but the targets. The named `age` and those of `given` are inputs."""
    columns = [column for column in table if column not in targets]
    named = [*given, *filter(None, [age_column(table, age, [])])]
    verdicts = _each_alone(table[[c for c in columns if c not in named]], targets)
    age = age_column(table, age, verdicts.open(columns))
    trust = {c: Trust.GIVEN if c in (*named, age) else claims.trust_in(c) for c in columns}
    candidates = Candidates(table, trust, age, verdicts)
    ys = [to_floats(table[target]).dropna() for target in targets]
    _row_numbers(candidates, ys)
    for y in ys:
        if y.nunique() > 1 and (candidates.doubted(Trust.MENTIONED) or candidates.texts.size):
            BesideTarget(
                candidates, y.sample(min(len(y), MOST_ROWS), random_state=0).sort_index()
            ).judge()
    _per_specimen(candidates)
    _names_of_mixes(candidates, table)
    return verdicts


def _each_alone(table: pd.DataFrame, targets: Sequence[str]) -> Verdicts:
    verdicts, marker = Verdicts(), split_column(table)
    for column in table:
        why = "marks training and test rows" if column == marker else None
        if why := why or bookkeeping.why_bookkeeping(table[column]):
            verdicts.bookkeeping[column] = why
        elif not is_text(table[column]) and claims.names_result(column, targets):
            verdicts.results[column] = claims.BY_HEADER
    return verdicts


def _row_numbers(candidates: Candidates, ys: Sequence[pd.Series]) -> None:
    """Leave out row numbers. One that starts anywhere and tracks a target may be a dose."""
    for column in candidates.doubted():
        values = candidates.values[column]
        if not bookkeeping.counts_rows(values):
            continue
        pairs = [Pairing(values[y.index], y, None) for y in ys]
        may_be_a_dose = any(p.closeness > SUSPECT and not p.is_in_order for p in pairs)
        if may_be_a_dose and values.min() > 3 and values.min() % 100 > 1:
            candidates.verdicts.unclear[column] = "it counts like a row number, but may be a dose"
        else:
            candidates.verdicts.bookkeeping[column] = bookkeeping.ROW_NUMBER


def _per_specimen(candidates: Candidates) -> None:
    """Leave out whatever was measured anew at each of a mix's ages."""
    if candidates.ages is None:
        return
    both = candidates.values.join(candidates.texts)
    for column in changing_with_age(both[candidates.verdicts.open(both)], str(candidates.age)):
        follows_age = both[column].groupby(candidates.ages).nunique().max() == 1
        if column in candidates.doubted() and not follows_age:
            candidates.verdicts.results[column] = "differs between the specimens of one mix"


def _names_of_mixes(candidates: Candidates, table: pd.DataFrame) -> None:
    verdicts = candidates.verdicts
    for column in [*candidates.doubted(), *verdicts.open(candidates.texts)]:
        others = [c for c in verdicts.open(candidates.values) if c not in (column, candidates.age)]
        if bookkeeping.names_mixes(table[column], candidates.values[others]):
            verdicts.bookkeeping[column] = "only names the mixes"

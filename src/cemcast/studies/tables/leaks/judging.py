"""Judges each column by its header and its values, with the surest tests first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import pandas as pd

from cemcast.learning.cores import serial_algebra
from cemcast.studies.tables.headers import short
from cemcast.studies.tables.leaks import arithmetic, bookkeeping, claims
from cemcast.studies.tables.leaks.arithmetic import Identity
from cemcast.studies.tables.leaks.claims import Trust
from cemcast.studies.tables.leaks.resemblance import Evidence, Likeness, Pairing
from cemcast.studies.tables.mixes import age_column, changing_with_age
from cemcast.studies.tables.table import blank, is_text, level_keys, split_column, to_floats

MOST_ROWS = 600  # to compare with a target
SUSPECT, CLOSE, VERY_CLOSE = 0.5, 0.8, 0.9  # correlations with it


@dataclass
class Verdicts:
    """The columns that are no inputs and those that can't be told, each with the reason."""

    bookkeeping: dict[str, str] = field(default_factory=dict)
    results: dict[str, str] = field(default_factory=dict)
    unclear: dict[str, str] = field(default_factory=dict)

    def open(self, columns: Iterable[str]) -> list[str]:
        judged = self.bookkeeping | self.results | self.unclear
        return [column for column in columns if column not in judged]


@serial_algebra()
def judge_columns(
    table: pd.DataFrame, targets: Sequence[str], age: str | None = None, given: Sequence[str] = ()
) -> Verdicts:
    """Judge every column but the targets. The named `age` and those of `given` are inputs."""
    verdicts, marker = Verdicts(), split_column(table)
    columns = [column for column in table if column not in targets]
    named = [*given, *filter(None, [age_column(table, age, [])])]
    for column in (column for column in columns if column not in named):
        why = "marks training and test rows" if column == marker else None
        if why := why or bookkeeping.why_bookkeeping(table[column]):
            verdicts.bookkeeping[column] = why
        elif not is_text(table[column]) and claims.names_result(column, targets):
            verdicts.results[column] = "headed as a result"
    age = age_column(table, age, verdicts.open(columns))
    trust = {c: Trust.GIVEN if c in (*named, age) else claims.trust_in(c) for c in columns}
    judge = _Judge(table, trust, age if age in columns else None, verdicts)
    judge.counters(targets)
    for target in targets:
        judge.against(to_floats(table[target]).dropna())
    judge.by_mix()
    return verdicts


class _Judge:
    """Adds to `verdicts`. Each test looks only at the columns that the earlier ones left open."""

    def __init__(
        self, table: pd.DataFrame, trust: dict[str, Trust], age: str | None, verdicts: Verdicts
    ) -> None:
        self.table, self.trust, self.age, self.verdicts = table, trust, age, verdicts
        columns = [column for column in trust if column not in verdicts.bookkeeping]
        self.texts = [column for column in columns if is_text(table[column])]
        self.values = pd.DataFrame(
            {c: to_floats(table[c]) for c in columns if c not in self.texts}, table.index
        )
        self.levels = {c: level_keys(table[c]).mask(blank(table[c])) for c in self.texts}
        self.ages = self.values.get(age)

    def doubted(self, most: Trust = Trust.NONE) -> list[str]:
        """List the open columns of numbers whose headers earn this trust at most."""
        return [c for c in self.verdicts.open(self.values) if self.trust[c] <= most]

    def counters(self, targets: Sequence[str]) -> None:
        """Leave out row numbers. One that starts anywhere and tracks a target may be a dose."""
        for column in self.doubted():
            values = self.values[column]
            if not bookkeeping.counts_rows(values):
                continue
            pairs = [Pairing(values, to_floats(self.table[t]), None) for t in targets]
            is_idle = max(pair.closeness for pair in pairs) < SUSPECT
            if is_idle or values.min() <= 3 or values.min() % 100 == 1:
                self.verdicts.bookkeeping[column] = bookkeeping.ROW_NUMBER
            else:
                self.verdicts.unclear[column] = "it counts like a row number, but may be a dose"

    def by_mix(self) -> None:
        """Leave out the mixes' names, and whatever was measured anew at each of a mix's ages."""
        if self.ages is not None:
            values = self.values[self.verdicts.open(self.values)].assign(
                **{c: self.levels[c] for c in self.verdicts.open(self.texts)}
            )
            for column in changing_with_age(values, str(self.age)):
                follows_age = values[column].groupby(self.ages).nunique().max() == 1
                if column in self.doubted() and not follows_age:
                    self.verdicts.results[column] = "differs between the specimens of one mix"
        for column in [*self.doubted(), *self.verdicts.open(self.texts)]:
            others = [c for c in self.verdicts.open(self.values) if c not in (column, self.age)]
            if bookkeeping.names_mixes(self.table[column], self.values[others]):
                self.verdicts.bookkeeping[column] = "only names the mixes"

    def against(self, y: pd.Series) -> None:
        """Leave out what restates one target, or is a result like it."""
        y = y.sample(min(len(y), MOST_ROWS), random_state=0).sort_index()
        if y.nunique() < 2 or not (self.doubted(Trust.MENTIONED) or self.texts):
            return
        values = self.values.loc[y.index]
        ages = None if self.ages is None else self.ages[y.index]
        # A text stands for its level's mean, which shows if the levels are classes of the target.
        texts = {c: y.groupby(self.levels[c]).transform("mean") for c in self.texts}
        pairs = {c: Pairing(cells, y, ages) for c, cells in (dict(values.items()) | texts).items()}
        self._restating(values, y, pairs)
        self._quotients(values, y, pairs)
        self._measured(pairs)
        self._resembling(pairs, short(str(y.name)))
        self._statistics(values, y, pairs)

    def _restating(self, values: pd.DataFrame, y: pd.Series, pairs: dict[str, Pairing]) -> None:
        results, name = self.verdicts.results, short(str(y.name))
        for column in self.doubted(Trust.MENTIONED):
            pair = pairs[column]
            is_alike = pair.closeness > SUSPECT and pair.likeness == Likeness.SAME_SCALE
            if arithmetic.is_copy(values[column], y):
                results[column] = f"{name} in other units"
            elif self.ages is not None and arithmetic.is_one_age_of(values[column], y, self.ages):
                results[column] = f"{name} at one age"
            elif is_alike and claims.hints_at_result(column, str(y.name), list(self.table)):
                results[column] = "headed as a result"
        for column in arithmetic.averaged_into(values[[c for c in values if not self.trust[c]]], y):
            results[column] = f"one of the specimens behind {name}"

    def _quotients(self, values: pd.DataFrame, y: pd.Series, pairs: dict[str, Pairing]) -> None:
        """Leave out a column that gives the target exactly, together with other inputs."""
        why, candidates = f"computed from {short(str(y.name))}", self.verdicts.open(values)
        plain = [c for c in candidates if self._is_plain(c, pairs)]
        for found in arithmetic.identities(values[candidates], y, self.doubted(Trust.MENTIONED)):
            a, b = found.columns
            if len(self.verdicts.open([a, b])) < 2:
                continue
            if computed := self._computed(found, pairs, [c for c in plain if c not in (a, b)]):
                self.verdicts.results |= dict.fromkeys(computed, why)
            else:
                self.verdicts.unclear[a] = f'either it or "{b}" was {why}'
        for column in self.doubted(Trust.MENTIONED):
            amounts = values[[c for c in self.verdicts.open(plain) if c != column]]
            if arithmetic.is_per_total(values[column], y, amounts):
                self.verdicts.results[column] = why

    def _is_plain(self, column: str, pairs: dict[str, Pairing]) -> bool:
        """Tell whether a column is above suspicion, by its header or its weak tie to a target."""
        return self.trust[column] > Trust.NONE or pairs[column].closeness < CLOSE

    def _computed(self, found: Identity, pairs: dict[str, Pairing], rest: list[str]) -> list[str]:
        """Tell which of two columns that give the target are no inputs, if that shows."""
        a, b = sorted(found.columns, key=lambda c: (self.trust[c], -pairs[c].likeness))
        if self.trust[a] != self.trust[b]:
            return [a]
        predicted = {c: max(self._evidence(pairs[c], rest).predicted, 0) for c in (a, b)}
        # One may be the target at another age, and the other their ratio, which varies little.
        is_ratio = (
            pairs[b].closeness < CLOSE and pairs[b].values.std() < 0.1 * pairs[b].values.mean()
        )
        if pairs[a].likeness == Likeness.SAME_SCALE and (is_ratio or predicted[b] > 0.3):
            return [a, b]
        if abs(predicted[a] - predicted[b]) > (0.6 if found.by_digits else 0.15):
            return [max(predicted, key=predicted.__getitem__)]
        return [found.by_digits] if found.by_digits else []

    def _evidence(self, pair: Pairing, inputs: Sequence[str]) -> Evidence:
        texts = [pd.get_dummies(self.levels[c], c, dtype=float) for c in inputs if c in self.texts]
        numbers = self.values[[c for c in inputs if c not in self.texts]]
        return pair.evidence(pd.concat([numbers, *texts], axis=1), self.age)

    def _resembling(self, pairs: dict[str, Pairing], name: str) -> None:
        """Judge the columns that go with the target, each by the inputs accepted before it.

        Those that look least like the target come first, so that a strong input is there to judge
        the rest by. If the inputs could not vouch for it, they may not convict one of its like.
        """
        suspects = [c for c in self.doubted() if pairs[c].closeness > SUSPECT]
        suspects += [c for c in self.verdicts.open(self.texts) if pairs[c].is_in_order]
        inputs = [c for c in self.verdicts.open(pairs) if c not in suspects]
        unproven: dict[str, tuple[bool, Likeness]] = {}
        ranks = {c: (pairs[c].is_in_order, pairs[c].likeness) for c in suspects}
        for rank in sorted(set(ranks.values())):
            waiting = [c for c in suspects if ranks[c] == rank]
            while waiting:
                found = {c: self._evidence(pairs[c], inputs) for c in waiting}
                column = min(
                    waiting, key=lambda c: (not found[c].is_independent, pairs[c].closeness)
                )
                waiting.remove(column)
                pair, evidence = pairs[column], found[column]
                is_result, why = _resemblance(pair, evidence, name, is_alone=not inputs)
                if not why or self._is_sum(column, inputs):
                    inputs.append(column)
                    if pair.closeness > CLOSE and not evidence.is_independent and not why:
                        unproven[column] = rank
                elif is_result and rank not in unproven.values():
                    self.verdicts.results[column] = why
                else:
                    self.verdicts.unclear[column] = f"it goes with {name} as closely as a result"
        for column in unproven:
            others = [c for c in inputs if c != column]
            evidence = self._evidence(pairs[column], others)
            if evidence.shares_scatter and not self._is_sum(column, others):
                self.verdicts.unclear[column] = f"it goes with {name} as closely as a result"

    def _is_sum(self, column: str, inputs: Sequence[str]) -> bool:
        """Tell whether other inputs fix a column, so that it can add nothing of the target's."""
        others = self.values[[c for c in inputs if c in self.values]]
        return column in self.values and arithmetic.is_sum_of(self.values[column], others)

    def _measured(self, pairs: dict[str, Pairing]) -> None:
        """Leave out a column whose values never repeat, if settings that do repeat predict it."""
        counts = {c: pairs[c].values.nunique() / max(len(pairs[c].y), 1) for c in pairs}
        settings = [c for c in self.verdicts.open(pairs) if counts[c] < 0.4]
        for column in self.doubted() if len(settings) > 1 else ():
            if counts[column] < 0.8 or self._is_sum(column, settings):
                continue
            evidence = self._evidence(pairs[column], settings)
            if evidence.predicted > 0.7 and pairs[column].direction > 0.3:
                self.verdicts.results[column] = (
                    "a result: it varies freely and answers to the inputs"
                )

    def _statistics(self, values: pd.DataFrame, y: pd.Series, pairs: dict[str, Pairing]) -> None:
        """Leave out the deviations, differences and ratios of results."""
        alike = [c for c in values if pairs[c].likeness == Likeness.SAME_SCALE]
        per_unit = f"computed from {short(str(y.name))}"
        results = values[[c for c in alike if self.verdicts.results.get(c, per_unit) != per_unit]]
        columns = [
            c for c in self.doubted() if pairs[c].closeness < VERY_CLOSE and values[c].nunique() > 5
        ]
        for figure in arithmetic.statistics_of(results, y) if columns else ():
            for column in self.verdicts.open(columns):
                if arithmetic.agreement(values[column], figure) > 0.98:
                    self.verdicts.results[column] = "computed from other results"


def _resemblance(pair: Pairing, evidence: Evidence, name: str, is_alone: bool) -> tuple[bool, str]:
    """Tell whether a column is surely a result, and give a reason if it is or may be one."""
    why = f"a result: it answers to the inputs as {name} does"
    if pair.is_in_order and evidence.follows:
        return True, f"{name} as a rank, a class or on another scale"
    if evidence.is_independent or pair.values.nunique() < 5:
        return False, ""
    if pair.likeness == Likeness.SAME_SCALE:
        if pair.is_same_value and pair.closeness > VERY_CLOSE:
            return not is_alone, f"nearly equal to {name}, as a specimen is"
        return evidence.follows, why if evidence.follows or pair.closeness > CLOSE else ""
    if evidence.shares_scatter and pair.closeness > CLOSE:  # a dose in a graded series may too
        return pair.likeness == Likeness.PROPORTIONAL and evidence.shared > VERY_CLOSE, why
    return False, why if pair.is_in_order and len(pair.y) > 15 and not is_alone else ""

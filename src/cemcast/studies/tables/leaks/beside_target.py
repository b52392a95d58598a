"""Finds the columns that restate one target, or are results like it."""

from collections.abc import Sequence

import pandas as pd

from cemcast.studies.tables.headers import short
from cemcast.studies.tables.leaks import arithmetic, claims
from cemcast.studies.tables.leaks.candidates import Candidates
from cemcast.studies.tables.leaks.claims import Trust
from cemcast.studies.tables.leaks.resemblance import Evidence, Likeness, Pairing

SUSPECT, CLOSE, VERY_CLOSE = 0.5, 0.8, 0.9  # correlations with the target
FEWEST_VALUES = 6  # a column with fewer is a factor's levels


class BesideTarget:
    """Adds to the candidates' verdicts. Each test sees only what the earlier ones left open."""

    def __init__(self, candidates: Candidates, y: pd.Series) -> None:
        self.candidates, self.verdicts, self.y = candidates, candidates.verdicts, y
        self.values, self.name = candidates.values.loc[y.index], short(str(y.name))
        self.ages = self.values.get(candidates.age)
        self.computed = f"computed from {self.name}"
        # A text stands for its level's mean, which shows if the levels are classes of the target.
        means = {c: y.groupby(own).transform("mean") for c, own in candidates.texts.items()}
        both = dict(self.values.items()) | means
        self.pairs = {column: Pairing(own, y, self.ages) for column, own in both.items()}

    def judge(self) -> None:
        self._copies()
        self._quotients()
        self._free_among_settings()
        self._resembling()
        self._statistics()

    def _evidence(self, column: str, inputs: Sequence[str]) -> Evidence:
        return self.pairs[column].evidence(self.candidates.encoded(inputs), self.candidates.age)

    def _is_sum(self, column: str, inputs: Sequence[str]) -> bool:
        """Tell whether other inputs fix a column, so that it can add nothing of the target's."""
        values = self.values
        return column in values and arithmetic.is_sum_of(values[column], values.filter(inputs))

    def _copies(self) -> None:
        """Leave out the target in other units, at one age, and as its single specimens."""
        results, values, y = self.verdicts.results, self.values, self.y
        for column in self.candidates.doubted(Trust.MENTIONED):
            pair = self.pairs[column]
            is_alike = pair.closeness > SUSPECT and pair.likeness == Likeness.SAME_SCALE
            if arithmetic.is_copy(values[column], y):
                results[column] = f"{self.name} in other units"
            elif self.ages is not None and arithmetic.is_one_age_of(values[column], y, self.ages):
                results[column] = f"{self.name} at one age"
            elif is_alike and claims.hints_at_result(column, str(y.name), list(values)):
                results[column] = claims.BY_HEADER
        untrusted = [column for column in values if self.candidates.trust[column] == Trust.NONE]
        for column in arithmetic.averaged_into(values[untrusted], y):
            results[column] = f"a specimen behind {self.name}"

    def _quotients(self) -> None:
        """Leave out a column that gives the target exactly, together with other columns."""
        verdicts, values = self.verdicts, self.values[self.verdicts.open(self.values)]
        plain = [c for c in values if self.candidates.trust[c] or self.pairs[c].closeness < CLOSE]
        for found in arithmetic.identities(
            values, self.y, self.candidates.doubted(Trust.MENTIONED)
        ):
            a, b = found.columns
            if len(verdicts.open([a, b])) < 2:
                continue
            if computed := self._computed(found, [c for c in plain if c not in (a, b)]):
                verdicts.results |= dict.fromkeys(computed, self.computed)
            else:
                verdicts.unclear[a] = f'either it or "{b}" was {self.computed}'
        for column in self.candidates.doubted(Trust.MENTIONED):
            amounts = values[[c for c in verdicts.open(plain) if c != column]]
            if arithmetic.is_per_total(values[column], self.y, amounts):
                verdicts.results[column] = self.computed

    def _computed(self, found: arithmetic.Identity, rest: list[str]) -> list[str]:
        """Tell which of two columns that give the target are no inputs, if that shows."""
        trust, pairs = self.candidates.trust, self.pairs
        a, b = sorted(found.columns, key=lambda c: (trust[c], -pairs[c].likeness))
        if trust[a] != trust[b]:
            return [a]
        predicted = {c: max(self._evidence(c, rest).predicted, 0) for c in (a, b)}
        # One may be the target at another age, and the other their ratio, which varies little.
        is_ratio = pairs[b].closeness < CLOSE and self.values[b].std() < self.values[b].mean() / 10
        if pairs[a].likeness == Likeness.SAME_SCALE and (is_ratio or predicted[b] > 0.3):
            return [a, b]
        # What was computed from the target answers to the other inputs, as the target does.
        if abs(predicted[a] - predicted[b]) > (0.6 if found.by_digits else 0.15):
            return [max(predicted, key=predicted.__getitem__)]
        return [found.by_digits] if found.by_digits else []

    def _free_among_settings(self) -> None:
        """Leave out a column whose values never repeat, if settings that do repeat predict it."""
        distinct = {c: p.values.nunique() / max(len(p.y), 1) for c, p in self.pairs.items()}
        settings = [c for c in self.verdicts.open(self.pairs) if distinct[c] < 0.4]
        for column in self.candidates.doubted() if len(settings) > 1 else ():
            pair = self.pairs[column]
            if distinct[column] < 0.8 or pair.direction < 0.3 or self._is_sum(column, settings):
                continue
            if self._evidence(column, settings).predicted > 0.7:
                self.verdicts.results[column] = "a result: it answers to the inputs"

    def _resembling(self) -> None:
        """Judge the columns that go with the target, each by the inputs accepted before it.

        Those that look least like the target come first, so that a strong input is there to judge
        the rest by. If the inputs could not vouch for it, it may not convict one of its like.
        """
        pairs, verdicts = self.pairs, self.verdicts
        suspects = [c for c in self.candidates.doubted() if pairs[c].closeness > SUSPECT]
        suspects += [c for c in verdicts.open(self.candidates.texts) if pairs[c].is_in_order]
        inputs = [c for c in verdicts.open(pairs) if c not in suspects]
        ranks = {c: (pairs[c].is_in_order, pairs[c].likeness) for c in suspects}
        unproven: list[str] = []
        doubt = f"it goes with {self.name} as closely as a result would"
        while suspects:
            rank = min(ranks[c] for c in suspects)
            found = {c: self._evidence(c, inputs) for c in suspects if ranks[c] == rank}
            column = min(found, key=lambda c: (not found[c].is_independent, pairs[c].closeness))
            suspects.remove(column)
            is_sure, why = self._as_result(pairs[column], found[column], is_alone=not inputs)
            if not why or self._is_sum(column, inputs):
                inputs.append(column)
                if not (why or found[column].is_independent) and pairs[column].closeness > CLOSE:
                    unproven.append(column)
            elif is_sure and all(ranks[other] != rank for other in unproven):
                verdicts.results[column] = why
            else:
                verdicts.unclear[column] = doubt
        for column in unproven:
            others = [c for c in inputs if c != column]
            if self._evidence(column, others).shares_scatter and not self._is_sum(column, others):
                verdicts.unclear[column] = doubt

    def _as_result(self, pair: Pairing, evidence: Evidence, is_alone: bool) -> tuple[bool, str]:
        """Tell whether a column is surely a result, and give a reason if it is or may be one."""
        why = "a result: it answers to the inputs"
        if pair.is_in_order and evidence.follows:
            return True, f"{self.name} as a rank, a class or on another scale"
        if evidence.is_independent or pair.values.nunique() < FEWEST_VALUES:
            return False, ""
        if pair.likeness == Likeness.SAME_SCALE:
            if pair.is_same_value and pair.closeness > VERY_CLOSE:
                return not is_alone, f"nearly equal to {self.name}, as a specimen is"
            return evidence.follows, why if evidence.follows or pair.closeness > CLOSE else ""
        if evidence.shares_scatter and pair.closeness > CLOSE:  # a dose in a graded series may too
            return pair.likeness == Likeness.PROPORTIONAL and evidence.shared > VERY_CLOSE, why
        return False, why if pair.is_in_order and len(pair.y) > 15 and not is_alone else ""

    def _statistics(self) -> None:
        """Leave out the deviations, differences and ratios of results."""
        values, pairs, results = self.values, self.pairs, self.verdicts.results
        measured = [c for c in values if c in results and results[c] != self.computed]
        alike = values[[c for c in measured if pairs[c].likeness == Likeness.SAME_SCALE]]
        columns = [c for c in self.candidates.doubted() if pairs[c].closeness < VERY_CLOSE]
        columns = [c for c in columns if values[c].nunique() >= FEWEST_VALUES]
        for figure in arithmetic.statistics_of(alike, self.y) if columns else ():
            for column in self.verdicts.open(columns):
                if arithmetic.agreement(values[column], figure) > 0.98:
                    results[column] = "computed from other results"

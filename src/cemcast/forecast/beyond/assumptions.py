"""What is assumed of samples that lie beyond experience, on top of what a model makes of them.

Within experience, nothing. Over the next two margins the assumed effect, counted from the usual
value, takes over from whatever the model's own slopes show for those inputs. Where the slopes show
the larger loss already, a share of the assumed effect still applies, so the loss never levels off.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from cemcast.forecast.beyond.effects import Changes, Effects, Levers
from cemcast.forecast.beyond.experience import Experience
from cemcast.forecast.models.arrays import Beyond
from cemcast.forecast.models.borrowed import Borrowed
from cemcast.forecast.models.hybrid import Hybrid
from cemcast.forecast.models.layout import ColumnLayout
from cemcast.forecast.models.model import Model
from cemcast.learning.folds import day_numbers
from cemcast.records.timeline import known_days

FADE = 2.0  # margins
LEAST_SHARE = 0.25


@dataclass(frozen=True)
class Assumptions:
    """The assumed effects for one model. Without the model, its slopes count as zero."""

    experience: Experience
    layout: ColumnLayout
    levers: Levers
    model: Model | None = None

    @cached_property
    def effects(self) -> Effects:
        strengths = dict(zip(self.layout.ages, self.experience.strengths, strict=True))
        return Effects(self.experience.usual, strengths, self.levers)

    def changes(self, records: pd.DataFrame) -> Changes:
        """What each input is assumed to add to each sample."""
        experience, effects = self.experience, self.effects
        read = effects.readings(experience.values_in(records))
        values, columns = read.to_numpy(), list(read.columns)
        fade = (experience.margins_past(values) / FADE).clip(max=1)
        fade = fade**2 * (3 - 2 * fade)
        usual = np.broadcast_to(list(experience.usual.values()), values.shape)
        changes = effects.between(columns, usual, values, fade)
        if not changes.mpa.any():
            return changes
        least = LEAST_SHARE * effects.between(columns, experience.within(values), values).total
        taken_over = fade[:, np.isin(columns, changes.columns)].max(axis=1, keepdims=True)
        net = changes.total - taken_over * self._shown(records, fade > 0)
        net = np.where(changes.total < 0, np.minimum(net, least), net.clip(0))
        mpa, chief = changes.mpa.copy(), np.abs(changes.mpa).sum(axis=2).argmax(axis=1)
        mpa[np.arange(len(mpa)), chief] += np.where(changes.total == 0, 0, net - changes.total)
        return replace(changes, mpa=mpa)

    def beyond(self, records: pd.DataFrame) -> Beyond:
        """The same in total, as the models read it."""
        found = Beyond.nothing(len(records), self.layout)
        past = self.experience.margins_past(self.experience.values_in(records).to_numpy())
        acts = np.array([self.effects.of(c) is not None for c in self.experience.spans], dtype=bool)
        rows = np.flatnonzero(past[:, acts].any(axis=1))
        if not len(rows):
            return found
        changes = self.changes(own := records.iloc[rows])
        size = np.abs(changes.mpa).sum(axis=2)
        known = [known_days(own, column, self.layout.delays) for column in changes.columns]
        families = [self.effects.family(column) for column in changes.columns]
        found.mpa[rows], found.doubt[rows] = changes.total, changes.doubt
        found.cause[rows] = pd.factorize(np.array(families))[0][size.argmax(axis=1)]
        found.known[rows] = np.where(size > 0, day_numbers(np.array(known).T), -np.inf).max(axis=1)
        return found

    def _shown(self, records: pd.DataFrame, is_beyond: np.ndarray) -> np.ndarray:
        """The MPa (samples, ages) that the model puts down to these inputs and their families."""
        if not isinstance(self.model, Hybrid | Borrowed):
            return np.zeros((len(records), len(self.layout.ages)))
        families = np.array([self.effects.family(column) for column in self.experience.spans])
        given = self.layout.encode(records.reindex(columns=self.layout.columns))
        ordinary = given.copy()
        for position, column in enumerate(self.layout.inputs):
            if (usual := self.experience.usual.get(column)) is not None:
                kin = families == self.effects.family(column)
                ordinary[is_beyond[:, kin].any(axis=1), position] = usual
        return self.model.difference(given, ordinary)

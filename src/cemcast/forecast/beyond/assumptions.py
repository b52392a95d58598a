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
        fade = (experience.margins_past(read) / FADE).clip(upper=1)
        fade = fade**2 * (3 - 2 * fade)
        changes = effects.between(read.assign(**experience.usual), read, fade)
        if not changes.mpa.any():
            return changes
        least = effects.between(experience.within(read), read, LEAST_SHARE * (fade > 0)).total
        taken_over = fade[list(changes.columns)].max(axis=1).to_numpy()[:, None]
        net = changes.total - taken_over * self._shown(records, fade > 0)
        net = np.where(changes.total < 0, np.minimum(net, least), net.clip(0))
        mpa, chief = changes.mpa.copy(), np.abs(changes.mpa).sum(axis=2).argmax(axis=1)
        mpa[np.arange(len(mpa)), chief] += np.where(changes.total == 0, 0, net - changes.total)
        return replace(changes, mpa=mpa)

    def beyond(self, records: pd.DataFrame) -> Beyond:
        """The same in total, as the models read it."""
        found = Beyond.nothing(len(records), self.layout)
        rows = np.flatnonzero(self.experience.margins_past(records).to_numpy().any(axis=1))
        if not len(rows) or not (changes := self.changes(own := records.iloc[rows])).columns:
            return found
        size = np.abs(changes.mpa).sum(axis=2)
        known = [known_days(own, column, self.layout.delays) for column in changes.columns]
        families = [self.effects.family(column) for column in changes.columns]
        found.mpa[rows], found.doubt[rows] = changes.total, changes.doubt
        found.cause[rows] = pd.factorize(np.array(families))[0][size.argmax(axis=1)]
        found.known[rows] = np.where(size > 0, day_numbers(np.array(known).T), -np.inf).max(axis=1)
        return found

    def _shown(self, records: pd.DataFrame, is_beyond: pd.DataFrame) -> np.ndarray:
        """The MPa (samples, ages) that the model puts down to these inputs and their families."""
        if not isinstance(self.model, Hybrid | Borrowed):
            return np.zeros((len(records), len(self.layout.ages)))
        replaced = is_beyond.T.groupby(self.effects.family).transform("any").T
        given = records.reindex(columns=self.layout.columns)
        usual = given.assign(
            **{
                c: given[c].mask(replaced[c], self.experience.usual[c])
                for c in given
                if c in replaced
            }
        )
        return self.model.difference(self.layout.encode(given), self.layout.encode(usual))

"""What is assumed of samples that lie beyond experience, on top of what a model makes of them.

Within experience, nothing. Over the next two margins the assumed effect, counted from the usual
value, takes over from whatever the model's own slopes show for those inputs. Where the slopes show
the larger loss already, a share of the assumed effect still applies, so the loss never levels off.
A gain does, and it never makes up for a loss, since a typing error is its likelier cause.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from cemcast.forecast.beyond.effects import DOUBT, Changes, Effects, Levers, family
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
MOST_GAIN, MOST_DOUBT_OF_A_GAIN = 0.04, 0.08  # of the strength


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
        values = effects.readings(experience.values_in(records)).to_numpy()
        columns, usual = list(experience.usual), np.array([list(experience.usual.values())])
        fade = _smooth((experience.margins_past(values) / FADE).clip(max=1))
        changes = effects.between(columns, usual, values, fade)
        if not changes.mpa.any():
            return changes
        changes = _cautious(changes, experience.strengths)
        taken_over = fade[:, np.isin(columns, changes.columns)].max(axis=1, keepdims=True)
        changes = replace(changes, shown=taken_over * self._shown(records, fade > 0))
        beyond_the_model = changes.total - changes.shown
        past_the_limit = effects.between(columns, experience.within(values), values).mpa
        least_loss = LEAST_SHARE * past_the_limit.clip(max=0).sum(axis=1)
        loss, gain = np.minimum(beyond_the_model, least_loss), beyond_the_model.clip(0)
        return _totalling(changes, np.select([changes.total < 0, changes.total > 0], [loss, gain]))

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
        families = [family(column) for column in changes.columns]
        found.mpa[rows], found.doubt[rows] = changes.total, changes.doubt
        found.cause[rows] = pd.factorize(np.array(families))[0][size.argmax(axis=1)]
        found.known[rows] = np.where(size > 0, day_numbers(np.array(known).T), -np.inf).max(axis=1)
        return found

    def _shown(self, records: pd.DataFrame, is_beyond: np.ndarray) -> np.ndarray:
        """The MPa (samples, ages) that the model puts down to these inputs and their families."""
        if not isinstance(self.model, Hybrid | Borrowed):
            return np.zeros((len(records), len(self.layout.ages)))
        families = np.array([family(column) for column in self.experience.spans])
        given = self.layout.encode(records.reindex(columns=self.layout.columns))
        ordinary = given.copy()
        for position, column in enumerate(self.layout.inputs):
            if (usual := self.experience.usual.get(column)) is not None:
                kin = families == family(column)
                ordinary[is_beyond[:, kin].any(axis=1), position] = usual
        return self.model.difference(given, ordinary)


def _smooth(share: np.ndarray) -> np.ndarray:
    """From 0 to 1 like the share, but with no kink at either end."""
    return share**2 * (3 - 2 * share)


def _cautious(changes: Changes, strengths: np.ndarray) -> Changes:
    """The changes with their gains limited, and with none beside a loss."""
    losses, gains = changes.mpa.clip(max=0), changes.mpa.clip(0)
    of_gains = np.minimum(DOUBT * gains.sum(axis=1), MOST_DOUBT_OF_A_GAIN * strengths)
    doubt = np.hypot(DOUBT * np.linalg.norm(losses, axis=1), of_gains)
    gains = gains.clip(max=MOST_GAIN * strengths) * ~losses.any(axis=1, keepdims=True)
    return replace(changes, mpa=losses + gains, doubt=doubt)


def _totalling(changes: Changes, total: np.ndarray) -> Changes:
    """The changes with each sample's largest one set so that they add up to this."""
    mpa, largest = changes.mpa.copy(), np.abs(changes.mpa).sum(axis=2).argmax(axis=1)
    mpa[np.arange(len(mpa)), largest] += total - changes.total
    return replace(changes, mpa=mpa)

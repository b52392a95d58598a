"""A new cement's model: another product's slopes, growth with age and scatter, at its own level.

Nothing is fitted. The lender's hybrid is centred on the new cement's inputs, and its mean strengths
are taken as unknown, so that the level settles them from the first result on. In shares of the
strength, the two cements differ at age a by

    overall + speed × h(a) + ε[a]

where h falls from 1 at two days to 0 at the target age. The more that the results so far differ
from the lender's, the larger all three are expected to be. Once an age has three results their
median stands for its mean, so that no single result can mislead for long.
"""

from dataclasses import dataclass, replace

import numpy as np

from cemcast.forecast.models.arrays import ForecastRequests, SampleArrays
from cemcast.forecast.models.hybrid import Hybrid
from cemcast.forecast.models.level.covariance import lasting_offsets
from cemcast.forecast.models.model import Contributions, Prediction
from cemcast.learning.filling import regress

_LEAST_DIFFERENCE = 0.07  # of the strength, for two cements that look alike
_PER_DIFFERENCE_SEEN = 0.5
_SPEED, _BY_AGE = 1.5, 0.25  # the standard deviations of speed and ε, over that of `overall`
_ENOUGH = 3  # results of one age
_WEAKEST, _STRONGEST = 1 / 6, 2.0  # times the expected strength; a result past these is a slip


@dataclass(frozen=True)
class Borrowed:
    """The `lender`'s hybrid, and how many times as strong the new cement is thought to be."""

    lender: str
    hybrid: Hybrid
    ratio: float

    def predict(self, requests: ForecastRequests) -> Prediction:
        """The centre is found anew each time that the cement's results have doubled in number."""
        samples = self._without_slips(requests.samples)
        requests = replace(requests, samples=samples, strengths=self._possible(requests.strengths))
        arrivals = np.sort(samples.strengths_known[np.isfinite(samples.strengths_known)])
        first = arrivals[0] if len(arrivals) else -np.inf  # earlier samples are forecast from it
        day = requests.day.clip(first)
        requests = replace(requests, day=day, today=np.maximum(day, requests.today))
        renewals = np.r_[-np.inf, arrivals[2 ** np.arange(len(arrivals).bit_length()) - 1]]
        renewed = renewals[np.searchsorted(renewals, day, side="right") - 1]
        mean, spread, doubt, correction = np.zeros((4, len(day)))
        parts = []
        for then in np.unique(renewed):
            rows = np.flatnonzero(renewed == then)
            own = self._centred_on(samples.known_by(then)).predict(requests[rows])
            mean[rows], spread[rows] = own.mean, own.spread
            doubt[rows], correction[rows] = own.doubt, own.correction
            parts.append((rows, own))
        return Prediction(mean, spread, lambda at: _gathered(parts, at), doubt, correction)

    def difference(self, inputs: np.ndarray, others: np.ndarray) -> np.ndarray:
        """`Hybrid.difference`, with the others taken to be the lender's usual."""
        usual = np.broadcast_to(self.hybrid.backbone.scaler.centre, inputs.shape)
        return self.hybrid.difference(usual + np.nan_to_num(inputs - others), usual)

    def _centred_on(self, own: SampleArrays) -> Hybrid:
        backbone, scaler, ages = self.hybrid.backbone, self.hybrid.backbone.scaler, own.layout.ages
        shift = np.nan_to_num(_medians(own.inputs) - scaler.centre) * ~own.layout.is_category
        scaler = replace(
            scaler, centre=scaler.centre + shift, low=scaler.low + shift, high=scaler.high + shift
        )
        mean, measured = backbone.mean * self.ratio, _medians(own.strengths - own.beyond.mpa)
        seen = np.nan_to_num(np.abs(np.log(measured.clip(1) / mean))).max()
        early = (np.log(ages[-1] / np.array(ages)) / np.log(max(ages[-1], 4) / 2)) ** 1.5
        shape = 1 + _SPEED**2 * np.outer(early, early) + _BY_AGE**2 * np.eye(len(ages))
        size = (_LEAST_DIFFERENCE + _PER_DIFFERENCE_SEEN * seen) * np.nan_to_num(mean)
        is_settled = ((~np.isnan(own.strengths)).sum(axis=0) >= _ENOUGH) & ~np.isnan(mean)
        slopes, unsettled = regress(np.outer(size, size) * shape, is_settled)
        mean = mean + np.nan_to_num(measured - mean) @ slopes
        offsets = unsettled + lasting_offsets(ages, backbone.spread)
        return Hybrid(replace(backbone, scaler=scaler, mean=mean), self.hybrid.boosters, offsets)

    def _without_slips(self, samples: SampleArrays) -> SampleArrays:
        """A cement's first results have no earlier ones to be screened against."""
        strengths = self._possible(samples.strengths)
        known = np.where(np.isnan(strengths), np.inf, samples.strengths_known)
        return replace(samples, strengths=strengths, strengths_known=known)

    def _possible(self, strengths: np.ndarray) -> np.ndarray:
        """No cement is far weaker than expected, or much stronger than its final strength."""
        mean = self.hybrid.backbone.mean * self.ratio
        most = np.fmax(_STRONGEST * mean, mean[-1])
        return np.where((strengths < _WEAKEST * mean) | (strengths > most), np.nan, strengths)


def _medians(table: np.ndarray) -> np.ndarray:
    """Each column's median, and NaN for an empty one."""
    return np.ma.median(np.ma.masked_invalid(table), axis=0).filled(np.nan)


def _gathered(parts: list[tuple[np.ndarray, Prediction]], at: slice) -> Contributions:
    """The contributions to a slice of the forecasts, which were made in parts."""
    wanted = np.arange(sum(len(rows) for rows, _ in parts))[at]
    explained = [
        (rows[there], own.explain(slice(there[0], there[-1] + 1)))
        for rows, own in parts
        if len(there := np.flatnonzero(np.isin(rows, wanted)))
    ]
    order = np.argsort(np.concatenate([rows for rows, _ in explained]))
    tables = zip(*(vars(added).values() for _, added in explained), strict=True)
    return Contributions(*(None if t[0] is None else np.concatenate(t)[order] for t in tables))

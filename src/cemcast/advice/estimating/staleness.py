"""Whether the records are too old to show that a mill's cement is stronger than it need be."""

from datetime import date

import numpy as np

from cemcast.advice.estimating.samples import MISSED_SAMPLES, MillSamples, ordinals, patience
from cemcast.records.columns import strength
from cemcast.records.timeline import known_days
from cemcast.wording import day

OVERDUE_DAYS = 7  # since some labs enter a week's results at once


def staleness(samples: MillSamples, mill: str) -> str:
    """A clause on what has stopped coming, which is blank if nothing has."""
    known = [known_days(samples.table, strength(age), {}) for age in samples.ages]
    due, is_tested = ordinals(np.transpose(known)), np.isfinite(samples.strengths)
    came, is_own = np.where(is_tested, due, 0).max(axis=1), samples.mill == mill
    if not came[is_own].any():
        return "this mill has no strength result yet"
    tests, mills = patience(samples.day[came > 0]), len(samples.running)
    for what, days, most in (
        ("sample", samples.day, samples.patience),
        ("strength result", came, tests),
        ("sample of this mill", samples.day[is_own], samples.patience * mills),
        ("strength result of this mill", came[is_own], tests * mills),
    ):
        if samples.as_of.toordinal() - days.max() > most:
            return f"the last {what} is of {day(date.fromordinal(days.max()), samples.as_of)}"
    if _have_stopped(samples, due[:, -1], is_tested[:, -1]):
        return f"the {samples.target_age}-day results have stopped coming"
    return ""


def _have_stopped(samples: MillSamples, due: np.ndarray, is_tested: np.ndarray) -> bool:
    """Whether several results in a row are overdue, though the lab may not test every sample."""
    tested, days = np.unique(samples.day[is_tested])[-60:], np.unique(samples.day)
    days_a_result = ((days >= tested[0]) & (days <= tested[-1])).sum() / len(tested)
    is_overdue = (samples.day > tested[-1]) & (due + OVERDUE_DAYS < samples.as_of.toordinal())
    return len(set(samples.day[is_overdue])) > MISSED_SAMPLES * days_a_result

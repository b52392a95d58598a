"""The gate: a candidate takes over only if it forecast the same unseen samples better."""

from datetime import date

import numpy as np
import pandas as pd

from cemcast.events import Kind
from cemcast.forecast.promotion.history import History
from cemcast.forecast.readiness import MIN_LABELLED, labelled
from cemcast.learning.bootstrap import bootstrap
from cemcast.learning.metrics import rmse
from cemcast.records.columns import KEY, ORDER
from cemcast.records.timeline import known_on
from cemcast.settings import Settings

MIN_SAMPLES = 20  # fewer, and test noise decides
MOST_SAMPLES = 120
REFIT_EVERY = 28  # days
TAKES_OVER = "so it takes over"


def window(
    records: pd.DataFrame, history: History, known_through: date, as_of: date, settings: Settings
) -> pd.DataFrame:
    """The keys of the latest tested samples that were taken after the champion's last result.

    It opens only once a candidate had enough results to learn from, which matters where the
    champion is a borrowed model.
    """
    tested = labelled(records, history.product, as_of, settings)
    if not tested.any():
        return records.loc[tested, KEY]
    enough = known_on(records[tested], settings.target, settings.delays).nsmallest(MIN_LABELLED)
    opens = max(known_through, history.restarted_on or known_through, enough.max().date())
    unseen = tested & (records["sampled_at"] > pd.Timestamp(opens))
    return records.loc[unseen, KEY].sort_values(ORDER).tail(MOST_SAMPLES)


def why_wait(samples: int) -> str | None:
    """The reason why the verdict on a window of this size must be `waiting`, if it must."""
    if samples >= MIN_SAMPLES:
        return None
    return (
        f"Only {samples} of the {MIN_SAMPLES} results needed to compare it with the model in use "
        "are in, so that one stays for now."
    )


def judge(actual: np.ndarray, champion: np.ndarray, candidate: np.ndarray) -> tuple[Kind, str]:
    """The verdict and its reason, from tables with a row per sample and a column per stage."""
    if reason := why_wait(len(actual)):
        return Kind.WAITING, reason
    old, new = rmse(actual, champion), rmse(actual, candidate)
    scores = f"On {len(actual)} samples that neither had seen, its error was {_beside(new, old)}"
    if new < old:
        return Kind.PROMOTED, f"{scores}, {TAKES_OVER}."
    return Kind.REFUSED, f"{scores}, so it is no better."


def _beside(new: float, old: float) -> str:
    """Both errors in words, which show the better one even if they round alike."""
    if f"{new:.2f}" != f"{old:.2f}":
        return f"{new:.2f} MPa against {old:.2f} for the model in use"
    side = "the same as" if new == old else "a hair below" if new < old else "a hair above"
    return f"{side} the {old:.2f} MPa of the model in use"


def gate_metrics(
    actual: np.ndarray,
    champion: np.ndarray,
    candidate: np.ndarray,
    seed: int,
    days: np.ndarray,
) -> dict[str, float]:
    """Both scores, and a 90% range of the candidate's less the champion's."""
    squares = [((forecast - actual) ** 2).mean(axis=1) for forecast in (champion, candidate)]
    difference = bootstrap(lambda old, new: np.sqrt(new) - np.sqrt(old), squares, days, seed)
    return {
        "gate_champion_rmse": rmse(actual, champion),
        "gate_candidate_rmse": rmse(actual, candidate),
        "gate_difference_lower": difference.lower,
        "gate_difference_upper": difference.upper,
    }

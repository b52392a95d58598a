"""Scores the learners on mixes that they have not seen.

The folds are divided into five blocks. For the rows of one block, the boosters are tuned and the
learner is chosen on the other four blocks. Each fold is then predicted by learners fitted to all
other folds. So no row has a say in its own prediction, and tuning runs five times instead of once
per fold.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config
from scipy import stats

from cemcast.learning.cores import core_count
from cemcast.learning.folds import Fold, group_folds
from cemcast.learning.metrics import rmse
from cemcast.progress import track
from cemcast.studies.fit.contenders import (
    BLEND,
    WEIGHTS,
    Contenders,
    Processes,
    Tuning,
    fit_contenders,
    fit_processes,
    fit_published,
    tune_boosters,
)
from cemcast.studies.fit.model import Choice

CHOSEN, UNCERTAINTY = "chosen", "uncertainty"
COVERAGE = 0.9
MIN_MIXES = 5
ENOUGH_MIXES = 10  # fewer can't vouch for a 90% range
MOST_ROWS_TO_LEAVE_ONE_OUT = 60
MOST_ROWS_FOR_TEN_FOLDS = 500
BLOCKS = 5
INNER_FOLDS = 3
# All 800 would take half of a small fit's time, to lower the forest's own error by about 1%.
TREES_IN_A_FOLD = 160


@dataclass(frozen=True)
class TargetRows:
    """One target's training rows, and the inputs of the test rows."""

    inputs: np.ndarray
    y: np.ndarray
    mixes: np.ndarray
    test: np.ndarray

    def part(self, training: np.ndarray, test: np.ndarray) -> TargetRows:
        known = self.inputs[training], self.y[training], self.mixes[training]
        return TargetRows(*known, self.inputs[test])

    def processes(self, like: Processes | None = None) -> Processes:
        return fit_processes(self.inputs, self.y, self.mixes, like)


@dataclass(frozen=True)
class Validated:
    """Each learner's predictions of the held-out and test rows, and what the model will use."""

    held_out: pd.DataFrame
    test: pd.DataFrame
    choice: Choice
    fitted: Contenders


def folds_of(mixes: np.ndarray) -> list[Fold]:
    """Leave one mix out in a small table; otherwise 10 or 5 folds of whole mixes."""
    if len(mixes) <= MOST_ROWS_TO_LEAVE_ONE_OUT:
        return group_folds(mixes, len(mixes))
    return group_folds(mixes, 10 if len(mixes) <= MOST_ROWS_FOR_TEN_FOLDS else 5)


def describe_folds(mixes: np.ndarray) -> str:
    folds, count = len(folds_of(mixes)), len(set(mixes))
    if folds < count:
        return f"{folds} folds of whole mixes ({len(mixes):,} rows, {count:,} mixes)"
    return f"leaving one mix out at a time ({len(mixes):,} rows, {count:,} mixes)"


def choose(predictions: pd.DataFrame, y: np.ndarray, mixes: np.ndarray) -> str:
    """Choose the blend, unless one of its members is better in a paired t-test over the mixes.

    The test's level is 5%, divided among the members. Simply taking the lowest error would mostly
    pick noise in tables of this size.
    """
    squares = predictions.sub(y, axis=0).pow(2).groupby(mixes).sum()
    gains = squares[list(WEIGHTS)].rsub(squares[BLEND], axis=0)
    needed = stats.t.ppf(1 - 0.05 / len(WEIGHTS), len(gains) - 1) * gains.sem()
    clear = gains.mean()[gains.mean() > needed]
    return BLEND if clear.empty else str(clear.idxmax())


def validate(targets: Sequence[TargetRows]) -> list[Validated]:
    """Compare the learners for each target. The results are the same on any number of cores."""
    jobs: list[Any] = [delayed(_score_block)(p, block) for p in targets for block in range(BLOCKS)]
    done = _in_processes(jobs + [delayed(_fit_and_test)(rows) for rows in targets])
    return [
        _conclude(rows, pd.concat(done[n * BLOCKS : (n + 1) * BLOCKS]), *done[len(jobs) + n])
        for n, rows in enumerate(targets)
    ]


def _in_processes(jobs: list[Callable[..., Any]]) -> list[Any]:
    # Processes, because fits this small spend their time in the interpreter.
    with parallel_config("loky", inner_max_num_threads=1):
        results = Parallel(core_count(), return_as="generator", batch_size=1)
        return list(track(results(jobs), "Comparing learners", len(jobs)))


def _score_block(rows: TargetRows, block: int) -> pd.DataFrame:
    """Tune and choose without one block's rows, then predict each of that block's folds."""
    folds = folds_of(rows.mixes)[block::BLOCKS]
    scored = np.concatenate([held for _, held in folds])
    others = rows.part(np.setdiff1d(np.arange(len(rows.y)), scored), scored)
    inner = group_folds(others.mixes, INNER_FOLDS)
    tuning, settled = tune_boosters(others.inputs, others.y, inner), others.processes()
    tried = _held_out(others, inner, lambda part: _members(part, part.processes(settled), tuning))
    choice = choose(tried, others.y, others.mixes)

    def everyone(part: TargetRows) -> pd.DataFrame:
        processes = settled if len(folds) == 1 else part.processes()
        return _published(part, quick=True).join(_members(part, processes, tuning))

    predictions = _held_out(rows, folds, everyone)
    return predictions.assign(**{CHOSEN: predictions[choice]})


def _held_out(
    rows: TargetRows, folds: list[Fold], predict: Callable[[TargetRows], pd.DataFrame]
) -> pd.DataFrame:
    return pd.concat([predict(rows.part(a, b)).set_axis(b) for a, b in folds]).sort_index()


def _members(rows: TargetRows, processes: Processes, tuning: Tuning) -> pd.DataFrame:
    fitted = fit_contenders(rows.inputs, rows.y, processes, tuning, TREES_IN_A_FOLD)
    return _predictions(fitted, rows.test)


def _predictions(fitted: Contenders, inputs: np.ndarray) -> pd.DataFrame:
    return fitted.predict_all(inputs).assign(**{UNCERTAINTY: fitted.uncertainty(inputs)})


def _published(rows: TargetRows, quick: bool = False) -> pd.DataFrame:
    boosters = fit_published(rows.inputs, rows.y, quick)
    return pd.DataFrame({name: booster.predict(rows.test) for name, booster in boosters.items()})


def _fit_and_test(rows: TargetRows) -> tuple[Tuning, Contenders, pd.DataFrame]:
    """Tune and fit the learners on all training rows, and predict the test rows if any."""
    tuning = tune_boosters(rows.inputs, rows.y, group_folds(rows.mixes, INNER_FOLDS))
    fitted = fit_contenders(rows.inputs, rows.y, rows.processes(), tuning)
    if not len(rows.test):
        return tuning, fitted, pd.DataFrame()
    return tuning, fitted, _published(rows).join(_predictions(fitted, rows.test))


def _conclude(
    rows: TargetRows, held_out: pd.DataFrame, tuning: Tuning, fitted: Contenders, test: pd.DataFrame
) -> Validated:
    """Choose the learner to save, and size its ranges so that they hold 90% of held-out errors."""
    held_out = held_out.sort_index()
    choice = choose(held_out, rows.y, rows.mixes)
    test = test.assign(**{CHOSEN: test[choice]}) if len(test) else held_out.iloc[:0]
    misses = ((held_out[CHOSEN] - rows.y).abs() / held_out[UNCERTAINTY]).fillna(0)
    share = min(1.0, COVERAGE * (1 + 1 / len(set(rows.mixes))))  # conformal, counting mixes
    range_factor = float(np.quantile(misses, share, method="inverted_cdf"))
    error = rmse(rows.y, held_out[CHOSEN])
    return Validated(held_out, test, Choice(choice, tuning, range_factor, error), fitted)

"""Scoring on mixes that a model has not seen, with tuning and choice kept inside the folds.

The folds are dealt into five blocks. For the rows of one block, the boosters are tuned and the
model is chosen on the other four; each fold is then predicted from all rows outside itself. That
keeps every row out of every decision about it, and leave-one-out within seconds.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count, delayed, parallel_config
from scipy import stats

from cemcast.learning.cores import MOST_THREADS
from cemcast.learning.folds import Fold, group_folds
from cemcast.progress import track
from cemcast.studies.fit.contenders import (
    BLEND,
    TREES,
    WEIGHTS,
    Tuning,
    fit_contenders,
    tune_boosters,
)

CHOSEN, DOUBT = "chosen", "doubt"
COVERAGE = 0.9
MIN_MIXES = 5
ENOUGH_MIXES = 10  # fewer can't vouch for a 90% range
MOST_ROWS_TO_LEAVE_ONE_OUT = 60
MOST_ROWS_FOR_TEN_FOLDS = 500
BLOCKS = 5
INNER_FOLDS = 3
TREES_IN_A_FOLD = 160  # more take most of a small fit's time and leave its scores as they are


@dataclass(frozen=True)
class Problem:
    """One target's training rows, and the inputs of the test rows."""

    inputs: np.ndarray
    y: np.ndarray
    mixes: np.ndarray
    test: np.ndarray

    def part(self, training: np.ndarray, test: np.ndarray) -> "Problem":
        known = self.inputs[training], self.y[training], self.mixes[training]
        return Problem(*known, self.inputs[test])


@dataclass(frozen=True)
class Validated:
    """Each model's predictions for held-out and test rows, and what to use from now on.

    A prediction's range is its `doubt` times `reach` to either side.
    """

    held_out: pd.DataFrame
    test: pd.DataFrame
    choice: str
    tuning: Tuning
    reach: float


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
    """The blend, unless a member beats it by more than luck explains among so many rivals.

    Picking the lowest error outright mostly picks noise in tables of this size.
    """
    squares = predictions.sub(y, axis=0).pow(2).groupby(mixes).sum()
    gains = squares[list(WEIGHTS)].rsub(squares[BLEND], axis=0)
    needed = stats.t.ppf(1 - 0.05 / len(WEIGHTS), len(gains) - 1) * gains.sem()
    clear = gains.mean()[gains.mean() > needed]
    return BLEND if clear.empty else str(clear.idxmax())


def validate(problems: Sequence[Problem]) -> list[Validated]:
    """Compare the learners on each problem. The results are the same on any number of cores."""
    jobs: list[Any] = [delayed(_score_block)(p, block) for p in problems for block in range(BLOCKS)]
    done = _side_by_side(jobs + [delayed(_settle)(problem) for problem in problems])
    return [
        _conclude(problem, pd.concat(done[n * BLOCKS : (n + 1) * BLOCKS]), *done[len(jobs) + n])
        for n, problem in enumerate(problems)
    ]


def _side_by_side(jobs: list[Callable[..., Any]]) -> list[Any]:
    # Processes, because fits this small spend their time in the interpreter.
    with parallel_config("loky", inner_max_num_threads=1):
        results = Parallel(min(cpu_count(), MOST_THREADS), return_as="generator", batch_size=1)
        return list(track(results(jobs), "Comparing learners", len(jobs)))


def _score_block(problem: Problem, block: int) -> pd.DataFrame:
    folds = folds_of(problem.mixes)[block::BLOCKS]
    scored = np.concatenate([held for _, held in folds])
    others = problem.part(np.setdiff1d(np.arange(len(problem.y)), scored), scored)
    inner = group_folds(others.mixes, INNER_FOLDS)
    tuning = tune_boosters(others.inputs, others.y, inner)
    choice = choose(_held_out(others, inner, tuning, papers=False), others.y, others.mixes)
    predictions = _held_out(problem, folds, tuning, papers=True)
    return predictions.assign(**{CHOSEN: predictions[choice]})


def _held_out(problem: Problem, folds: list[Fold], tuning: Tuning, papers: bool) -> pd.DataFrame:
    parts = [
        _predict(problem.part(a, b), tuning, papers, TREES_IN_A_FOLD).set_axis(b) for a, b in folds
    ]
    return pd.concat(parts).sort_index()


def _predict(problem: Problem, tuning: Tuning, papers: bool, trees: int = TREES) -> pd.DataFrame:
    fitted = fit_contenders(problem.inputs, problem.y, problem.mixes, tuning, papers, trees)
    return fitted.predict_all(problem.test).assign(**{DOUBT: fitted.doubt(problem.test)})


def _settle(problem: Problem) -> tuple[Tuning, pd.DataFrame]:
    tuning = tune_boosters(problem.inputs, problem.y, group_folds(problem.mixes, INNER_FOLDS))
    return tuning, _predict(problem, tuning, papers=True) if len(problem.test) else pd.DataFrame()


def _conclude(
    problem: Problem, held_out: pd.DataFrame, tuning: Tuning, test: pd.DataFrame
) -> Validated:
    held_out = held_out.sort_index()
    choice = choose(held_out, problem.y, problem.mixes)
    test = test.assign(**{CHOSEN: test[choice]}) if len(test) else held_out.iloc[:0]
    misses = ((held_out[CHOSEN] - problem.y).abs() / held_out[DOUBT]).fillna(0)
    share = min(1.0, COVERAGE * (1 + 1 / len(set(problem.mixes))))  # conformal, counting mixes
    reach = float(np.quantile(misses, share, method="inverted_cdf"))
    return Validated(held_out, test, choice, tuning, reach)

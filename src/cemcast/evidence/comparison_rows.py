"""The paper's preprocessing, with a log of each decision, and the ways of splitting the rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.model_selection import TimeSeriesSplit

from cemcast.forecast.readiness import MIN_LABELLED
from cemcast.learning.folds import Fold, group_folds, time_folds
from cemcast.learning.published import FOLDS
from cemcast.records.checks.screening import screen
from cemcast.records.columns import (
    IDENTITY,
    category_columns,
    strength,
    strength_age,
    value_columns,
)
from cemcast.records.labels import label
from cemcast.records.stages import stages_of
from cemcast.records.timeline import age_of, known_on
from cemcast.settings import Settings

MIN_ROWS = 50
PAPER_AGE = 7
TEST_SHARE = 0.2
MIN_COMPLETE_SHARE = 0.5
MIN_INPUTS_FOR_A_COPY = 5  # with fewer, two samples can agree by chance


@dataclass(frozen=True)
class PreparedRows:
    """One product's screened, complete rows, oldest first, as records and as plain numbers."""

    records: pd.DataFrame
    inputs: pd.DataFrame
    stage: int
    log: pd.DataFrame  # step, detail, rows left


@dataclass(frozen=True)
class Holdout:
    """Positions in the complete rows. `folds` are positions in `train`, for tuning."""

    name: str
    train: np.ndarray
    test: np.ndarray
    folds: list[Fold]


def prepare(records: pd.DataFrame, product: str, settings: Settings) -> PreparedRows:
    """Keep what the paper keeps: routine tests, one early strength, and rows with no blank."""
    read = records[records["product"] == product].reset_index(drop=True)
    rows = screen(read, settings.delays)
    blanked = int(rows.isna().sum().sum() - read.isna().sum().sum())
    log = [
        ("Read", "Names, units and numbers cleaned; `cemcast read` lists each cell", len(read)),
        ("Screen", f"Impossible values blanked: {blanked}", len(rows)),
    ]
    rows = rows[rows[settings.target].notna()]
    log.append(("Drop rows", f"No {label(settings.target)}", len(rows)))

    stages = stages_of(rows, product, Settings(target_age=settings.target_age))  # as tested
    stage = PAPER_AGE if PAPER_AGE in stages else max(stages)
    dropped = _unusable(rows, stage, settings)
    inputs = [c for c in value_columns(rows.columns) if c not in (*dropped, settings.target)]
    dropped |= _too_sparse(rows[inputs], stage)
    inputs = [column for column in inputs if column not in dropped]
    for reason in dict.fromkeys(dropped.values()):
        names = ", ".join(label(column) for column in dropped if dropped[column] == reason)
        log.append(("Drop columns", f"{reason}: {names}", len(rows)))
    log.append(("Keep columns", ", ".join(map(label, inputs)) or "None is left", len(rows)))

    rows = rows.dropna(subset=inputs)
    log.append(("Drop rows", "An input is blank", len(rows)))
    if len(inputs) >= MIN_INPUTS_FOR_A_COPY:
        rows = rows.drop_duplicates([*inputs, settings.target])
        log.append(("Drop rows", "A copy of an earlier row", len(rows)))
    rows = rows[[c for c in rows if c in (*IDENTITY, *inputs, settings.target)]]
    rows = rows.reset_index(drop=True)
    table = pd.DataFrame(log, columns=["step", "detail", "rows"])
    return PreparedRows(rows, _as_numbers(rows[inputs], settings), stage, table)


def splits(records: pd.DataFrame, settings: Settings, dated: bool) -> list[Holdout]:
    """The paper's random and time splits and, if the dates allow, one that waits for results."""
    count = len(records)
    size = count - int(np.ceil(TEST_SHARE * count))
    order = np.random.default_rng(settings.seed).permutation(count)
    past, future = np.arange(size), np.arange(size, count)
    shuffled = group_folds(range(size), FOLDS, settings.seed)
    found = [
        Holdout("random", np.sort(order[:size]), np.sort(order[size:]), shuffled),
        Holdout("time", past, future, list(TimeSeriesSplit(FOLDS).split(past))),
    ]
    known = known_on(records, settings.target, settings.delays)
    in_time = past[known.iloc[past] <= records["sampled_at"].iloc[size]]
    folds = time_folds(records["sampled_at"].iloc[in_time], FOLDS, gap=settings.target_age)
    if dated and folds and len(in_time) >= MIN_LABELLED:
        found.append(Holdout("wait", in_time, future, folds))
    return found


def _unusable(rows: pd.DataFrame, stage: int, settings: Settings) -> dict[str, str]:
    """The columns that the paper's models can't use, each with the reason."""
    reasons = {}
    for column in value_columns(rows.columns.drop(settings.target)):
        if rows[column].nunique() < 2:
            reasons[column] = "Empty or constant"
        elif age_of(column, settings.delays) > stage:
            reasons[column] = f"Not known at day {stage}"
        elif strength_age(column) not in (None, stage):
            reasons[column] = "The paper uses one early strength"
    return reasons


def _too_sparse(inputs: pd.DataFrame, stage: int) -> dict[str, str]:
    """The emptiest columns to drop, so that half the rows with the early strength are complete."""
    filled = inputs.notna()
    if strength(stage) in filled:
        filled = filled[filled.pop(strength(stage))]
    sparse = {}
    while filled.all(axis=1).mean() < MIN_COMPLETE_SHARE:
        emptiest = filled.mean().idxmin()
        sparse[emptiest] = "Too often blank to leave complete rows"
        del filled[emptiest]
    return sparse


def _as_numbers(inputs: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """The inputs under the lab's words, with a column of 0 and 1 for each value of a category."""
    if categories := [column for column in inputs if column in category_columns(settings)]:
        inputs = pd.get_dummies(inputs, columns=categories, prefix_sep=" = ", drop_first=True)
    return inputs.astype(float).rename(columns=label)

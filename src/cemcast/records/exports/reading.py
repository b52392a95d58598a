"""Reads many exports at once, each as it would be read alone with the others' habits known."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cemcast.errors import InputError
from cemcast.records.checks.pooled_products import PooledProductsError
from cemcast.records.columns import strength_age
from cemcast.records.exports.cleaning import exports_of
from cemcast.records.exports.export import Export, RawExport
from cemcast.records.exports.habits import Habits
from cemcast.records.exports.stacks import Stack, stacks_of
from cemcast.records.exports.tables import ReadStack, ReadTable, read_stack
from cemcast.records.parsing.dates import ANY
from cemcast.records.parsing.layout import is_number, text_of
from cemcast.settings import Settings

TROUBLED_SHARE = 1 / 3  # of an export's rows
FAR_STRENGTH, FAR = 4, 30  # times the stack's usual value, as flexural strengths and fractions are

Outcome = Export | InputError


def read_together(
    exports: Sequence[RawExport], settings: Settings, habits: Habits
) -> tuple[list[Outcome], Habits]:
    """Each export, or why it is refused, and the habits with those that the exports show.

    What is ambiguous is refused, never guessed. A stack that is refused or uneven is split until
    the export at fault stands alone. One that may gain from a new habit is read again.
    """
    outcomes: dict[int, Outcome] = {}
    earlier = habits.layouts
    waiting: list[Stack] = list(stacks_of(exports, settings))
    settled: list[tuple[Stack, bool]] = []  # each with whether its reading is final
    while waiting:
        shown, failed = [], []
        for stack in waiting:
            try:
                read = read_stack(stack, settings, habits)
                if (uneven := _uneven(read, habits)).any():
                    failed.append((stack, stack.parts(uneven)))
                    continue
                outcomes |= zip(stack.members, exports_of(read, settings), strict=True)
            except InputError as error:
                outcomes |= dict.fromkeys(stack.members, error)
                is_whole = len(stack) == 1 or isinstance(error, PooledProductsError)
                failed.append((stack, [] if is_whole else stack.parts()))
                if is_whole:
                    settled.append((stack, False))
            else:
                shown.append(read.habits)
                settled.append((stack, read.is_evident))
        before, habits = habits, habits.plus(shown)
        if habits == before:
            waiting = [part for _, parts in failed for part in parts]
        else:
            again = [s for s, final in settled if not final or _is_torn(s, habits)]
            settled = [(s, final) for s, final in settled if final and not _is_torn(s, habits)]
            waiting = again + [stack for stack, parts in failed if parts]
    if habits.with_strengths:  # the guesses of this call have all been read again
        guesses = {layout for layout in habits.layouts - earlier if layout.is_guess}
        habits = habits.model_copy(update={"layouts": habits.layouts - guesses})
    return [outcomes[position] for position in range(len(exports))], habits


def _is_torn(stack: Stack, habits: Habits) -> bool:
    """Whether the source writes dates in two orders, so that no export may settle another's."""
    return len(stack) > 1 and len(habits.orders_of(stack.first.source.name)) > 1


def _uneven(read: ReadStack, habits: Habits) -> np.ndarray:
    """Mark the members that might be refused, or read otherwise, without the others."""
    uneven = np.full(len(read.stack), _is_torn(read.stack, habits))
    for table in read.tables if len(read.stack) > 1 else ():
        for members in _troubled(table, read.stack), _far_off(table), _mixed_dates(table):
            uneven[members] = True
    return uneven


def _troubled(table: ReadTable, stack: Stack) -> np.ndarray:
    """The members in which many rows have a flagged number or no date."""
    rows = {
        row
        for found in table.reader.log
        if found.cells is not None
        for row, cell in found.cells.loc[found.rows].items()
        if found.column == "sampled_at" or is_number(text_of(cell))
    }
    members, _ = stack.origins(table.reader.sheet, np.array(list(rows), int))
    sizes = np.bincount(table.rows["_export"], minlength=len(stack))
    return np.flatnonzero(np.bincount(members, minlength=len(stack)) > TROUBLED_SHARE * sizes)


def _far_off(table: ReadTable) -> np.ndarray:
    """The members with a column on another scale than the others'."""
    values = table.rows.select_dtypes(float)
    levels = values.where(values > 0).groupby(table.rows["_export"]).median()
    limits = [FAR_STRENGTH if strength_age(column) else FAR for column in levels]
    ratios = levels / levels.median()
    return levels.index[(np.maximum(ratios, 1 / ratios) > limits).any(axis=1)].to_numpy()


def _mixed_dates(table: ReadTable) -> np.ndarray:
    """The members in which only some dates depend on the order, as after Excel has read them."""
    dates = table.reader.dates["sampled_at"]
    is_plain = np.array([ANY in readings for readings in dates.readings], bool)[dates.codes]
    kinds = pd.Series(is_plain, dates.cells.index)[table.rows.index].groupby(table.rows["_export"])
    return kinds.nunique().loc[lambda count: count > 1].index.to_numpy()

"""Columns that are the specimens of one test: "28 d 1" to "28 d 3", "R28 a", or "Cube 1"."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import takewhile

import numpy as np
import pandas as pd

from cemcast.records.columns import strength_age
from cemcast.records.parsing.fields import Field, HeaderMapper, first_filled
from cemcast.records.parsing.headers import SPECIMEN_MARKS, as_specimen, names_strength
from cemcast.records.parsing.numbers import parse_number
from cemcast.records.parsing.vocabulary import fold
from cemcast.settings import IGNORE

_REPEATED = re.compile(r" \[\d+\]$|\.\d$")  # as we number equal headers, and as pandas does
MAX_TYPICAL_GAP = 0.15  # between columns under one and the same header


def with_specimens(fields: list[Field], mapper: HeaderMapper, has_ages: bool) -> list[Field]:
    """Mark the specimens. With `has_ages`, the rows state ages, and the headers needn't."""
    marked = {}
    for test, run in (_numbered(fields) | _repeated(fields)).items():
        found = mapper(test)
        if found and strength_age(found.column):
            column = found.column
        elif has_ages and (not fold(test) or names_strength(test)):
            column = IGNORE
        else:
            continue
        for field in run:
            own = field.column if field.is_by_hand else column
            marked[field.header] = replace(field, column=own, specimen_of=test or "strength")
    return [marked.get(field.header, field) for field in fields]


def _numbered(fields: list[Field]) -> dict[str, list[Field]]:
    """By what is left of their headers, the fields that count up from 1, a or I."""
    marks: dict[str, dict[str, Field]] = defaultdict(dict)
    for field in fields:
        for rest, mark in as_specimen(field.header).items():
            marks[rest][mark] = field
    return {
        test: run
        for test, found in marks.items()
        for series in SPECIMEN_MARKS
        if len(run := [found[mark] for mark in takewhile(found.__contains__, series)]) > 1
    }


def _repeated(fields: list[Field]) -> dict[str, list[Field]]:
    """The fields that share a header with two or more, and are close to them.

    Two may as well be two tests, as flexural and compressive strength under "28 d" are.
    """
    same = defaultdict(list)
    for field in fields:
        same[_REPEATED.sub("", field.header)].append(field)
    return {test: run for test, run in same.items() if len(run) > 2 and _are_close(run)}


def _are_close(run: list[Field]) -> bool:
    numbers = pd.DataFrame(
        [first_filled(f.cells).map(lambda c: parse_number(c).value) for f in run]
    )
    levels = numbers.astype(float).median(axis=1).dropna()
    return levels.empty or bool(np.ptp(levels) <= MAX_TYPICAL_GAP * levels.mean())

"""Tables with a row per result, which get a field for each test or age that their rows name."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from cemcast.errors import InputError
from cemcast.records.columns import IDENTITY, strength_age, strength_ages
from cemcast.records.parsing.dates import FORMATS, in_order, parse_dates
from cemcast.records.parsing.fields import BY_HAND, Field, HeaderMapper, field_of, texts
from cemcast.records.parsing.headers import (
    LONG_FORM,
    TIME_OF_DAY,
    USUAL_AGES,
    is_mean,
    names_strength,
    recognise,
)
from cemcast.records.quantities import STRENGTH
from cemcast.records.sources.sheets import Sheet

MAX_TESTS = 500
_LABELS = ["test", "age", "unit"]
_ALWAYS = ("age", "tested_at", "replicate")  # these also tell of a table with a column per test


def with_tests(fields: list[Field], sheet: Sheet, mapper: HeaderMapper) -> list[Field]:
    """The fields, and one more for each test if a column names the rows' tests or ages."""
    parts = {field.column: field for field in sorted(fields, key=lambda field: -field.rank)}
    labels = pd.DataFrame({name: texts(parts[name].cells) for name in _LABELS if name in parts})
    results = _strengths_of_any_age(fields, parts) if parts.keys() & {"age", "tested_at"} else []
    if results and "test" in parts and not _names_tests(labels["test"], results[0], mapper):
        del parts["test"], labels["test"]  # it numbers them
    elif "test" in parts and "result" in parts and not any(f.specimen_of for f in results):
        results = [parts["result"]]
    used = [parts[name] for name in LONG_FORM if name in parts and (results or name in _ALWAYS)]
    kept = [field if field.column not in LONG_FORM else field.ignored() for field in fields]
    roles = {f.header: f for f in used if f.column != "result"}
    roles |= {field.header: replace(field, column="result") for field in results}
    kept = [roles.get(field.header, field) for field in kept]
    for result in results:
        own = _with_ages(labels.reindex(result.cells.index, columns=_LABELS), parts, sheet)
        if "test" in parts:
            kept += _by_test(result, parts["test"], own, sheet, mapper)
        else:
            kept += _by_age(result, own, mapper)
    return kept


def days_to_test(start: pd.Series, tested: pd.Series, is_1904: bool) -> pd.Series:
    """The days between two columns of dates, in the order of day and month that gives usual ages.

    The ages decide which columns a table has, so they can't wait until that order is settled.
    """
    first, last = (parse_dates(cells, "", is_1904=is_1904) for cells in (start, tested))
    spans = [
        (in_order(last, order).dt.normalize() - in_order(first, order).dt.normalize()).dt.days
        for order in FORMATS
    ]
    usual = [age + off for age in USUAL_AGES for off in (-1, 0, 1)]
    days = max(spans, key=lambda span: (span.isin(usual).sum(), span.count()))
    return days.where(days > 0)


def _with_ages(labels: pd.DataFrame, parts: Mapping[str, Field], sheet: Sheet) -> pd.DataFrame:
    """Complete the ages. A test date gives that of each strength whose name states none."""
    start = parts.get("cast_at") or parts.get("sampled_at")
    if "age" in parts and parts["age"].unit == "h":
        return labels.assign(age=labels["age"] + " h")
    if "age" in parts or "tested_at" not in parts or not start:
        return labels
    ageless = [test for test in labels["test"].dropna().unique() if names_strength(test)]
    days = days_to_test(start.cells, parts["tested_at"].cells, sheet.is_1904)
    needs_age = labels["test"].isin(ageless) | ("test" not in parts)
    return labels.assign(age=texts(days).where(needs_age))


def _names_tests(names: pd.Series, result: Field, mapper: HeaderMapper) -> bool:
    known = (mapper(name) or mapper(f"{name} 28 d") for name in names.dropna().unique()[:MAX_TESTS])
    return bool(recognise(result.header)) or any(known)


def _strengths_of_any_age(fields: Sequence[Field], parts: Mapping[str, Field]) -> list[Field]:
    """The fields whose strengths are of the age that each row states.

    A header that was mapped to one age is among them, if it names none and there is no other.
    """
    aged = [field for field in fields if strength_age(field.column)]
    is_only = len(strength_ages(parts)) == 1 and "age" in parts
    mapped = [f for f in aged if is_only and f.is_by_hand and not _states_age(f.header)]
    unread = [f for f in fields if not f.is_read and not f.is_by_hand]
    named = [field for field in unread if names_strength(field.header)]
    given = [field for field in fields if field.column == "result" and field.is_by_hand]
    if aged:
        return mapped or given or named
    means = [field for field in unread if is_mean(field.header)]
    specimens = [field for field in unread if field.specimen_of]
    results = [field for field in fields if field.column == "result"]
    return given or named or results or (specimens and (means or specimens))


def _states_age(header: str) -> bool:
    return bool(recognise(header)) or any(letter.isdecimal() for letter in header)


def _groups(labels: pd.DataFrame, place: str) -> Iterator[tuple[str, str, str, pd.Index]]:
    """Each test with its age and unit, as the ends of a header, and its rows."""
    groups = labels.astype("str").fillna("").groupby(list(labels))
    if groups.ngroups > MAX_TESTS:
        raise InputError(
            f"{place}: it names {groups.ngroups:,} tests, and the limit is {MAX_TESTS}. Export "
            "only the cement's tests."
        )
    for (test, age, unit), rows in groups.groups.items():
        aged = f" {age} d" if age.isdecimal() else f" {age}"
        yield test, "" if age in ("", "0") else aged, unit and f" ({unit})", rows


def _by_test(
    result: Field, tests: Field, labels: pd.DataFrame, sheet: Sheet, mapper: HeaderMapper
) -> Iterator[Field]:
    """Each test under a header like "Strength 28 d (MPa)", made of its name, age and unit."""
    found: dict[str, pd.Index] = {}
    for test, age, unit, rows in _groups(labels, tests.place):
        unit = unit or (f" ({result.unit})" if result.unit in STRENGTH else "")
        header = (test if not mapper(test + age) and mapper(test) else test + age) + unit
        if test and test != tests.header:
            found[header] = rows.union(found.get(header, rows))
    for header, rows in found.items():
        field = field_of(header, result.cells.loc[rows], f'{sheet.place}, test "{header}"', mapper)
        is_result = field.column not in (*IDENTITY, *LONG_FORM, TIME_OF_DAY)
        if result.specimen_of:
            field = replace(field, header=f"{header}, {result.header}", specimen_of=header)
        yield replace(field if is_result else field.ignored(), is_test=True)


def _by_age(result: Field, labels: pd.DataFrame, mapper: HeaderMapper) -> Iterator[Field]:
    for _, age, unit, rows in _groups(labels, result.place):
        header = f"{result.header} at{age}{unit}"
        own_word = mapper(header)
        is_set = own_word and own_word.rank < BY_HAND / 2
        if age and (found := own_word if is_set else recognise(f"strength{age}{unit}")):
            specimen_of = result.specimen_of and f"{result.specimen_of} at{age}"
            own = Field(header, found.column, found.rank, result.cells.loc[rows], result.place)
            yield replace(own, is_test=True, specimen_of=specimen_of)

"""A stack's tables become each export's samples and measurements, with the findings on them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from cemcast.records.checks.wrong_columns import refuse_leaks
from cemcast.records.columns import KEY
from cemcast.records.exports.export import Export, Finding, RawExport, SampleRows
from cemcast.records.exports.families import family_of
from cemcast.records.exports.merging import LEFT_OUT, merge_rows
from cemcast.records.exports.stacks import Stack
from cemcast.records.exports.tables import ReadStack, ReadTable, undated_tables
from cemcast.records.findings import RowProblems, shown
from cemcast.records.parsing.headers import FLEXURAL
from cemcast.records.parsing.layout import is_number, text_of
from cemcast.records.products import one_spelling
from cemcast.records.quantities import in_order
from cemcast.settings import Settings

_DAY, _MINUTE = np.timedelta64(1, "D"), np.timedelta64(1, "m")


def exports_of(read: ReadStack, settings: Settings) -> list[Export]:
    """Each member's export, in the stack's order."""
    stack, readers = read.stack, [table.reader for table in read.tables]
    families = defaultdict(list)
    for table in read.tables:
        families[None if table.makes_samples else family_of(table.reader.sheet.name)].append(table)
    loose: list[list[Finding]] = [
        [
            Finding("", "", read.left_out[s.name], s.place)
            for s in raw.sheets
            if s.name in read.left_out
        ]
        for raw in stack.members.values()
    ]
    rows = {name: _sample_rows(own, stack, settings, loose) for name, own in families.items()}
    samples = rows.pop(None, None)
    mapping = {field.header: field.column for reader in readers for field in reader.fields}
    headers = dict.fromkeys(field.header for reader in readers for field in reader.all_fields)
    ignored = [header for header in headers if header not in mapping]
    names_products = all(table.rows["_is_named"].all() for table in read.tables)
    return [
        Export(
            samples[member] if samples else None,
            {str(name): own[member] for name, own in rows.items()},
            loose[member],
            mapping,
            ignored,
            names_products,
            is_cut=any(reader.is_cut for reader in readers),
        )
        for member in range(len(stack))
    ]


def undated_records(raw: RawExport, settings: Settings) -> pd.DataFrame | None:
    """The rows of a file without dates, in their order and unmerged. None if it has dates."""
    if (tables := undated_tables(raw, settings)) is None:
        return None
    rows = _together(tables, settings)
    rows["sample_id"] = rows["sample_id"].fillna((rows.index.to_series() + 1).astype("str"))
    return rows[_columns(rows)]


def _together(tables: Sequence[ReadTable], settings: Settings) -> pd.DataFrame:
    """All these tables' rows, export by export, with one name for each product."""
    rows = pd.concat([t.rows.assign(_table=i, _row=t.rows.index) for i, t in enumerate(tables)])
    rows = rows.sort_values("_export", kind="stable", ignore_index=True)
    oldest_first = rows.sort_values("sampled_at", kind="stable") if "sampled_at" in rows else rows
    spelt = one_spelling(oldest_first["product"])
    return rows.assign(product=spelt.map({n: settings.product_name(n) for n in spelt.unique()}))


def _columns(rows: pd.DataFrame) -> list[str]:
    """Those columns of the rows that belong to the records."""
    return in_order(
        c for c in rows if c not in ("test", "place") and not c.startswith(("_", FLEXURAL))
    )


def _sample_rows(
    tables: Sequence[ReadTable], stack: Stack, settings: Settings, loose: list[list[Finding]]
) -> list[SampleRows]:
    """Each member's rows. A finding that belongs to none of them joins that member's `loose`."""
    rows, are_samples = _together(tables, settings), tables[0].makes_samples
    values = [column for column in _columns(rows) if column not in KEY]
    merged = merge_rows(rows, values, settings.target, are_samples)
    samples, fields = merged.samples, {f.column: f for t in tables for f in t.reader.fields}
    if are_samples and settings.target in samples:
        last = samples[samples["_export"] == len(stack) - 1] if _overlap(samples) else samples
        dated = last.assign(sampled_at=last["sampled_at"].dt.normalize())
        refuse_leaks(dated.sort_values("sampled_at", kind="stable"), fields, settings)

    starts = np.searchsorted(samples["_export"], np.arange(len(stack) + 1)).tolist()
    found: list[list[tuple[int, Finding]]] = [[] for _ in starts[1:]]
    for member, row, finding in _findings(tables, stack, rows, merged.log):
        if row == LEFT_OUT or merged.sample_of[row] == LEFT_OUT:
            loose[member].append(finding)
        else:
            found[member].append((int(merged.sample_of[row]) - starts[member], finding))
    whole = _as_arrays(samples, values, any(table.reader.is_long for table in tables))
    is_cut = any(table.reader.is_cut for table in tables)
    return [
        _part(whole, slice(start, stop), own, is_cut)
        for start, stop, own in zip(starts, starts[1:], found, strict=False)
    ]


def _overlap(samples: pd.DataFrame) -> bool:
    """Whether the exports repeat each other, so that they can't be judged as one table."""
    spans = samples.groupby("_export")["sampled_at"].agg(["min", "max"]).sort_values("min")
    return bool((spans["min"] < spans["max"].shift()).any())


def _findings(
    tables: Sequence[ReadTable], stack: Stack, rows: pd.DataFrame, merging: Iterable[RowProblems]
) -> Iterator[tuple[int, int, Finding]]:
    """Each problem, after its export and its position among `rows`."""
    for number, table in enumerate(tables):
        own = rows[rows["_table"] == number]
        for found in filter(lambda found: len(found.rows), table.reader.log):
            at = np.asarray(found.rows)
            members, places = stack.origins(table.reader.sheet, at)
            positions = np.append(own.index, LEFT_OUT)[pd.Index(own["_row"]).get_indexer(at)]
            yield from zip(members, positions, _worded(found, places), strict=True)
    for found in merging:
        named = rows.loc[found.rows]
        worded = _worded(found, named["place"])
        yield from zip(named["_export"], named.index, worded, strict=True)


def _worded(found: RowProblems, places: Iterable[str]) -> list[Finding]:
    count = len(found.rows)
    cells = [""] * count if found.cells is None else found.cells.loc[found.rows].map(text_of)
    problems = [found.problem] * count if isinstance(found.problem, str) else found.problem
    return [
        Finding(found.column, shown(cell), problem, place)
        for cell, problem, place in zip(cells, problems, places, strict=True)
    ]


def _as_arrays(samples: pd.DataFrame, values: list[str], is_per_result: bool) -> SampleRows:
    def array(column: str) -> np.ndarray:
        cells = samples[column]
        if cells.dtype.kind == "M":
            return (cells.to_numpy() - np.datetime64(0, "D")) / _DAY
        return cells.to_numpy() if cells.dtype.kind == "f" else cells.to_numpy(object, na_value="")

    moments = samples["sampled_at"].to_numpy()
    days = moments.astype("datetime64[D]")
    return SampleRows(
        array("product"),
        array("sample_id"),
        days.astype(int),
        (moments - days) // _MINUTE,
        array("place"),
        {column: array(column) for column in values},
        is_per_result=is_per_result,
    )


def _part(
    whole: SampleRows, own: slice, found: list[tuple[int, Finding]], is_cut: bool
) -> SampleRows:
    """One export's rows. A cell whose text is no number is void, unless the file was cut there."""
    cells = {column: values[own] for column, values in whole.cells.items()}
    if whole.is_per_result:  # it has only the tests that it has rows for, whatever its stack has
        named = {finding.column for _, finding in found}
        cells = {c: v for c, v in cells.items() if c in named or pd.notna(v).any()}
    flagged = [(row, f.column) for row, f in found if f.column in cells and not is_number(f.value)]
    last = own.stop - own.start - 1
    voids = [(r, c) for r, c in flagged if pd.isna(cells[c][r]) and not (is_cut and r == last)]
    names = whole.product[own], whole.number[own], whole.day[own], whole.time[own]
    return SampleRows(*names, whole.place[own], cells, voids, found, whole.is_per_result)

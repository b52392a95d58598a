"""Keeps the findings up to date, and adds one where the records do not follow an export."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from cemcast.records.exports.export import Finding
from cemcast.records.exports.reading import FAR
from cemcast.records.quantities import quantity_of
from cemcast.wording import count
from cemcast.workspace.ledger.book import PRODUCT, Book, Rows
from cemcast.workspace.ledger.matching.match import FEW, NEW, Match
from cemcast.workspace.ledger.notes import VOID, Presence

_KEPT = "but kept, since the export may be cut short; to withdraw it, "
MIN_USUAL = 3  # stored values, to know a column's scale


def renew_findings(match: Match, given: Iterable[tuple[int, Finding]], samples: np.ndarray) -> None:
    """An export's findings on a sample replace the earlier ones on the cells that it speaks of."""
    findings, columns = match.book.notes.findings, match.book.columns
    is_whole = bool(findings) and match.continues
    for row in np.flatnonzero(np.isin(samples, list(findings))) if findings else ():
        is_said = match.rows.has & (is_whole | ~np.isnan(match.rows.values[row]))
        findings[samples[row]] = [
            found
            for found in findings[samples[row]]
            if found.column in columns and not is_said[columns[found.column]]
        ]
        if not findings[samples[row]]:
            del findings[samples[row]]
    for at, finding in given:
        if samples[at] != NEW:
            findings.setdefault(int(samples[at]), []).append(finding)


def drop_kin_findings(match: Match) -> None:
    """The findings that belong to no sample go with a file that is succeeded."""
    if len(match.kin) > 1 and match.continues and match.is_taken.sum() > FEW:
        for number in set(match.kin) - {match.file}:
            match.files[number].findings = []


def remark_on_kept(match: Match, samples: np.ndarray) -> None:
    """Name what has gone from a file that is otherwise as it was, and yet is still stored."""
    book, voice, rows = match.book, match.voice, match.rows
    if not (match.is_taken.any() and match.continues) or match.is_side:
        return
    name, own = match.files[match.file].name, np.flatnonzero(samples != NEW)
    gone = match.was_present[voice.presence[match.was_present] == Presence.ABSENT]
    gone = gone[book.day[gone] >= match.first + (not match.starts_as_before)]
    own = own[voice.presence[samples[own]] == Presence.PRESENT]
    blank = match.blanked(own, samples[own])
    blank &= ~np.isin(samples[own], list(book.notes.findings))[:, None]  # those are listed already
    if len(gone) + blank.any(axis=1).sum() > FEW:
        lacks = f"{count(len(gone), 'row')} and {count(int(blank.sum()), 'value')}"
        problem = f"it lacks {lacks} that it gave before, which are kept"
        match.files[match.file].findings.append(Finding("", "", problem, name))
        return
    for sample in gone.tolist():
        finding = Finding("", "", f"gone from the export, {_KEPT}use [[exclude]]", name)
        book.notes.findings.setdefault(sample, []).append(finding)
    for row, at in zip(*np.nonzero(blank), strict=True):
        problem = f'blank in the export, {_KEPT}type "void" there'
        finding = Finding(list(book.columns)[at], "", problem, rows.place[own[row]])
        book.notes.findings.setdefault(int(samples[own[row]]), []).append(finding)


def remark_on_old(match: Match, rows: np.ndarray | None = None) -> None:
    """Say that an old export, or some rows of it, change nothing. A mere copy needs no remark."""
    own = np.flatnonzero(match.sample != NEW)
    own = own if rows is None else np.intersect1d(own, rows)
    stored, values = match.book.known(match.sample[own], match.source), match.rows.values[own]
    differs = (~np.isnan(values) & (np.where(np.isnan(stored), VOID, stored) != values)).any()
    if differs or (rows is None and (match.voice.file == match.file).any()):
        problem = "it lacks the latest rows or results, so it changes nothing that a newer one said"
        file = match.files[match.file]
        file.findings.append(Finding("", "", problem, file.name))


def fractions_in(book: Book, rows: Rows, source: str) -> list[tuple[int, str]]:
    """The cells of a short export's rows whose percentages are about a hundredth of the usual."""
    tiny, found = _tiny(tuple(book.columns)), []
    is_low = (rows.values > 0) & (rows.values < tiny) & (len(rows) <= FEW)
    for row in np.flatnonzero(is_low.any(axis=1)):
        samples = np.flatnonzero(book.names[:, PRODUCT] == rows.names[row, PRODUCT])[-50:]
        known, ratios = book.known(samples, source), {}
        for column, at in book.columns.items():
            stored = known[:, at]
            if tiny[at] and rows.values[row, at] > 0 and (stored > 0).sum() >= MIN_USUAL:
                ratios[column] = np.median(stored[stored > 0]) / rows.values[row, at]
        if ratios and min(ratios.values()) > FAR:
            found += [(int(row), column) for column in ratios]
    return found


@cache
def _tiny(columns: tuple[str, ...]) -> np.ndarray:
    """For each column, the value below which a percentage may be a fraction."""
    return np.array([getattr(quantity_of(column), "tiny", 0) for column in columns])

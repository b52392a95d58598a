"""What an export says about whole products: a new name, or another cement under the same one."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from cemcast.errors import InputError
from cemcast.records.columns import strength_age
from cemcast.records.parsing.sheet_names import is_cement
from cemcast.records.parsing.vocabulary import tokens
from cemcast.records.products import strength_class
from cemcast.settings import FILE_NAME, product_key
from cemcast.workspace.ledger.book import NUMBER, PRODUCT, Book, Rows
from cemcast.workspace.ledger.labels import label_samples
from cemcast.workspace.ledger.matching.likeness import Comparer
from cemcast.workspace.ledger.matching.match import (
    FEW,
    MIN_DATES,
    MIN_SAMPLES,
    NEARLY_ALL,
    NEW,
    Match,
)
from cemcast.workspace.ledger.matching.rows import match_rows
from cemcast.workspace.ledger.notes import FORMAT_1, Arrival, File, Notes, Presence

MOST_COMPARED = 200  # rows, of which the latest say enough
APART = 3  # standard deviations between the strengths of two cements


@dataclass(frozen=True)
class OtherName:
    """A name in an export under which it repeats a stored product's samples."""

    name: int
    product: int
    is_new: bool  # the lab has renamed the product; or else this file has a former name


def other_names(book: Book, rows: Rows, notes: Notes, file: int) -> list[OtherName]:
    """The export's names that no stored sample has, and whose rows are another product's."""
    named = set(rows.names[:, PRODUCT].tolist())
    if named <= _products_from(book, book.size - MOST_COMPARED):  # the usual case, and quick
        return []
    stored, found = _products_from(book, 0), []
    for name in sorted(named - stored):
        formerly = notes.renamed.get(product_key(book.texts[name]))
        for product in sorted(stored - named):
            if len(same := _same_samples(book, rows, name, product, notes.files[file].source)):
                is_new = _is_renaming(book, same, product, notes.files, file)
                if is_new or formerly == book.texts[product]:
                    found.append(OtherName(name, product, is_new))
    return found


def without_splits(book: Book, others: list[OtherName]) -> tuple[list[OtherName], list[int]]:
    """The names apart from those that share out one product, and that product's samples.

    Nothing says which name its other samples would get, so each must move by its own row.
    """
    names = Counter(other.product for other in others)
    split = [product for product, count in names.items() if count > 1]
    samples = np.flatnonzero(np.isin(book.names[:, PRODUCT], split)).tolist() if split else []
    return [other for other in others if other.product not in split], samples


def translated(rows: Rows, others: Iterable[OtherName]) -> Rows:
    """The rows under the names of the stored products that they repeat."""
    names = rows.names.copy()
    for other in others:
        names[rows.names[:, PRODUCT] == other.name, PRODUCT] = other.product
    return replace(rows, names=names)


def rename(book: Book, other: OtherName, notes: Notes, file: File, arrival: Arrival) -> None:
    """Move all of a product's samples to its new name."""
    samples = np.flatnonzero(book.names[:, PRODUCT] == other.product)
    book.names[samples, PRODUCT] = other.name
    label_samples(book, samples, book.mills(book.known(samples, file.source)))
    for source, voice in book.voices.items():
        given = samples[voice.presence[samples] != Presence.UNSEEN]
        is_gone = voice.presence[given] == Presence.WITHDRAWN
        book.write(given[~is_gone], None, file.name, source, arrival)
        book.write(given[is_gone], None, file.name, source, arrival, is_withdrawn=True)
    old, new = book.texts[other.product], book.texts[other.name]
    renamed = {key: new if to == old else to for key, to in notes.renamed.items()}
    notes.renamed = renamed | {product_key(old): new}


def note_names(book: Book, rows: Rows, file: File) -> None:
    """Note a file's names for products. One that is filtered out for a while still counts."""
    names = {book.texts[name] for name in np.unique(rows.names[:, PRODUCT])}
    if earlier := set(file.products) - names:
        names |= earlier & {book.texts[name] for name in _products_from(book, 0)}
    file.products = sorted(names)


def with_stored_products(book: Book, rows: Rows, files: list[File], file: int) -> Rows:
    """Rows that name no product, with the products of the stored samples that they repeat.

    Rows that repeat none keep the default. Among several products, a new row's can't be told.
    """
    own, products = files[file], np.zeros(len(rows), int)
    given = np.flatnonzero(book.voice(own.source).presence != Presence.UNSEEN)
    stored = set(book.names[given[book.is_live(given)], PRODUCT].tolist())
    if _cement_in(own) or stored.issuperset(rows.names[:, PRODUCT].tolist()):
        return rows
    for product in stored:
        match = match_rows(book, _all_of(rows, product), files, file)
        at = np.flatnonzero(match.sample != NEW)
        at = at[book.names[match.sample[at], PRODUCT] == product]
        agree, differ = match.compare.in_pairs(at, match.sample[at])
        may_be_corrected = (agree > 0) | (len(rows) <= FEW)
        is_near = (differ == 0) | ((differ == 1) & may_be_corrected)
        at = at[(agree > differ) | ((rows.names[at, NUMBER] > 0) & is_near)]
        products[at] = np.where(products[at], -1, product)
    found = set(products.tolist()) - {0}
    if not found:
        return rows
    is_sure = stored == found or (products > 0).sum() >= MIN_SAMPLES
    if is_sure and len(found) == 1:
        return _all_of(rows, found.pop())
    if (products > 0).all():
        return _all_of(rows, products)
    raise InputError(
        f"{rows.place[np.argmin(products > 0)]}: it names no product, and the source has several. "
        f"Add the product column, or name it under [source.columns] in {FILE_NAME}, as in "
        '"its header" = "product". A file of one product can be named under [source.files].'
    )


def _all_of(rows: Rows, products: np.ndarray | int) -> Rows:
    names = rows.names.copy()
    names[:, PRODUCT] = products
    return replace(rows, names=names)


def _products_from(book: Book, first: int) -> set[int]:
    """The products of the live samples from a given one on."""
    samples = np.arange(max(first, 0), book.size)
    return set(book.names[samples[book.is_live(samples)], PRODUCT].tolist())


def _same_samples(book: Book, rows: Rows, name: int, product: int, source: str) -> np.ndarray:
    """A product's samples that rows of another name repeat, if nearly all on its dates do."""
    samples = np.flatnonzero(book.names[:, PRODUCT] == product)
    by_day = defaultdict(list)
    for sample in samples[book.is_live(samples)]:
        by_day[book.day[sample]].append(sample)
    own = np.flatnonzero((rows.names[:, PRODUCT] == name) & np.isin(rows.day, list(by_day)))
    compare, same, compared = Comparer(book, rows, source), [], 0
    rivals = set[int]()  # fewer than the rows, if the name is to cover other products too
    for row in sorted(own.tolist(), key=rows.day.__getitem__)[-MOST_COMPARED:]:
        theirs = np.array(by_day[rows.day[row]])
        like = compare(row, compare.values_of(theirs))
        numbers, number = book.names[theirs, NUMBER], rows.names[row, NUMBER]
        is_numbered_so = (numbers == number) & (number > 0)
        same += theirs[(like.differ == 0) & ((like.agree > 0) | is_numbered_so)][:1].tolist()
        compared += (like.agree + like.differ).any()
        rivals.update(theirs[like.agree + like.differ > 0].tolist())
    is_repeat = len(same) >= max(NEARLY_ALL * min(compared, len(rivals)), MIN_DATES)
    return np.array(same if is_repeat else [], int)


def _is_renaming(book: Book, same: np.ndarray, product: int, files: list[File], file: int) -> bool:
    """Whether these samples are a good part of a product, and their own file renames them."""
    own, voice = files[file], book.voice(files[file].source)
    days = book.day[book.names[:, PRODUCT] == product]
    is_whole = 2 * len(same) >= len(days) or len(same) >= MIN_SAMPLES
    givers = [number for number in np.unique(voice.file[same]) if number >= 0]
    return is_whole and any(
        number == FORMAT_1
        or (
            book.texts[product] in files[number].products
            and (own.is_side or files[number].family == own.family)
        )
        for number in givers
    )


def refuse_other_cement(match: Match) -> None:
    """Refuse a file that names no product, if another file's cement is not the one it holds."""
    own, voice = match.files[match.file], match.voice
    if own.names_products or not len(match.in_range):
        return
    theirs = match.in_range[voice.presence[match.in_range] == Presence.PRESENT]
    theirs = theirs[np.isin(match.book.day[theirs], match.rows.day)]
    for number in set(voice.file[theirs].tolist()) - {match.file, FORMAT_1}:
        other = match.files[number]
        if not other.names_products and _differ(match, other, theirs[voice.file[theirs] == number]):
            raise InputError(
                f'{own.name}: it has the dates of "{other.name}" with other results, and neither '
                f"names a product, so it is not stored. Under [source.files] in {FILE_NAME}, name "
                f'each file\'s product, as in "{own.name}" = "CEM II/A-L 42.5 R"; a * stands for '
                "any text. If both hold one cement, set product under [[source]]."
            )


def _differ(match: Match, other: File, samples: np.ndarray) -> bool:
    """Whether the files' names, the results under one number, or the strengths' levels differ."""
    book, own = match.book, match.files[match.file]
    cements = {_cement_in(own), _cement_in(other)}
    if own.family == other.family and len(cements) == 1:
        return False
    compare = Comparer(book, match.rows, match.source)
    rows = np.flatnonzero(np.isin(match.sample, samples))[-MOST_COMPARED:]
    likes = [compare(row, compare.values_of(match.sample[[row]])) for row in rows.tolist()]
    clashes = sum(like.differ[0] > like.agree[0] for like in likes)
    if len(likes) > 2 * clashes:
        return False
    if None not in cements and len(cements) > 1:
        return True
    if len(np.unique(book.day[samples])) < MIN_DATES:
        return False
    if 2 * sum(like.differ[0] > max(like.agree[0], 1) for like in likes) > max(len(likes), 4):
        return True
    strengths = [at for column, at in book.columns.items() if strength_age(column)]
    new = match.rows.values[(match.sample == NEW) | (len(likes) >= MIN_SAMPLES)]
    stored = book.known(samples, match.source)
    return any(_are_apart(new[:, at], stored[:, at]) for at in strengths)


def _are_apart(one: np.ndarray, other: np.ndarray) -> bool:
    one, other = one[np.isfinite(one)], other[np.isfinite(other)]
    if min(len(one), len(other)) < MIN_DATES:
        return False
    scatter = max(np.sqrt((one.var(ddof=1) + other.var(ddof=1)) / 2), 0.03 * other.mean())
    return bool(abs(one.mean() - other.mean()) > APART * scatter)


def _cement_in(file: File) -> tuple[object, ...] | None:
    """The type and class that a file's name starts with, if it is named after a cement."""
    stem = file.stem
    kind = [word for word in tokens(stem)[:2] if len(word) < 4 and not word.isdecimal()]
    return (*kind, strength_class(stem)) if is_cement(stem) else None

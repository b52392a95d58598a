"""From a table of entries to the book that they leave, and from a book's new blocks to entries."""

import numpy as np
import pandas as pd

from cemcast.workspace.ledger.book import DAY, NUMBER, PRODUCT, TIME, Block, Book
from cemcast.workspace.ledger.notes import (
    ENTRY_TYPES,
    VOID,
    Table,
    Word,
    cell_columns,
    last_of_each,
)


def book_of(entries: pd.DataFrame, notes: Table, are_samples: bool) -> Book:
    """The samples as their last entries leave them."""
    book, columns = Book(notes, are_samples), cell_columns(entries)
    book.add_columns(columns, [c for c in columns if entries[c].dtype.kind != "f"])
    sample = entries["_sample"].to_numpy()
    last = entries.iloc[last_of_each(sample)]
    ids = book.add_samples(len(last))
    book.labels[ids] = last["sample_id"].to_numpy(object)
    book.names[ids, PRODUCT] = _codes(book, last["product"])
    book.names[ids, NUMBER] = book.code(np.where(last["_is_numbered"], book.labels[ids], ""))
    book.names[ids, DAY] = last["sampled_at"].to_numpy("datetime64[D]").astype(int)
    book.names[ids, TIME] = last["_time"]
    unnumbered = entries.loc[~entries["_is_numbered"] & are_samples, ["product", "sample_id"]]
    labels = unnumbered["sample_id"].tolist()
    book.made_up = set(zip(_codes(book, unnumbered["product"]).tolist(), labels, strict=True))

    cells = [_as_floats(book, entries[column]) for column in columns]
    word = entries["_word"].to_numpy()
    for source in entries["_source"].unique():
        voice, own = book.voice(source), (entries["_source"] == source).to_numpy()
        latest = last_of_each(sample, own)
        voice.file[sample[latest]] = entries["_file"].to_numpy()[latest]
        voice.presence[sample[latest]] = entries["_presence"].to_numpy()[latest]
        in_force, by_source = own & (word != Word.ECHO), own & (word != Word.SIDE_FILE)
        for at, values in enumerate(cells):
            filled = ~np.isnan(values)
            for said, among in (voice.holds, in_force), (voice.said, by_source):
                rows = np.flatnonzero(among & filled)
                said[sample[rows], at] = values[rows]  # of a sample's several, the last stays
    return book


def entries_of(book: Book, earlier: pd.DataFrame) -> pd.DataFrame:
    """The earlier entries and the book's new ones, with each sample's file and presence of now."""
    if book.blocks:
        new = _as_entries(book)
        entries = pd.concat([earlier, new], ignore_index=True) if len(earlier) else new
    else:
        entries = earlier.reset_index(drop=True)
    for column in book.columns.keys() - set(entries):
        entries[column] = pd.Series(dtype="str" if column in book.text_columns else float)
    file, presence = np.zeros(len(entries), "int64"), np.zeros(len(entries), "int8")
    for source, voice in book.voices.items():
        own = (entries["_source"] == source).to_numpy()
        sample = entries["_sample"].to_numpy()[own]
        file[own], presence[own] = voice.file[sample], voice.presence[sample]
    return entries.assign(_file=file, _presence=presence)


def _as_entries(book: Book) -> pd.DataFrame:
    blocks, texts = book.blocks, np.array(book.texts, object)
    sizes = [len(block.samples) for block in blocks]
    names = np.concatenate([block.names for block in blocks])
    each = pd.DataFrame(map(_shared_by, blocks))
    each = each.astype({name: ENTRY_TYPES[name] for name in each})
    entries = {
        "product": texts[names[:, PRODUCT]],
        "sampled_at": names[:, DAY].astype("datetime64[D]"),
        "sample_id": np.concatenate([block.labels for block in blocks]),
        "_sample": np.concatenate([block.samples for block in blocks]),
        "_is_numbered": names[:, NUMBER] > 0,
        "_time": names[:, TIME],
        "_place": np.concatenate([block.place for block in blocks]),
        **each.take(np.repeat(each.index, sizes)).reset_index(drop=True),
        "_file": 0,
        "_presence": 0,
    }
    values = np.full((len(book.columns), len(names)), np.nan)
    for block, stop in zip(blocks, np.cumsum(sizes), strict=True):
        values[: block.values.shape[1], stop - len(block.samples) : stop] = block.values.T
    cells = {
        column: _as_texts(values[at], texts) if column in book.text_columns else values[at]
        for column, at in book.columns.items()
    }
    return pd.DataFrame(entries)[list(ENTRY_TYPES)].astype(ENTRY_TYPES).join(pd.DataFrame(cells))


def _shared_by(block: Block) -> dict[str, object]:
    return {
        "_source": block.source,
        "_word": block.word.value,
        "_is_withdrawn": block.is_withdrawn,
        "_pull": block.arrival.pull,
        "_export": block.arrival.export,
        "_arrived_on": block.arrival.day,
        "_last_run": block.arrival.last_run,
        "_lacking_on": block.arrival.lacking_on,
    }


def _codes(book: Book, texts: pd.Series) -> np.ndarray:
    """Each text's code, and -1 for a blank."""
    positions, distinct = pd.factorize(texts)
    return np.append(book.code(distinct), -1)[positions]


def _as_floats(book: Book, cells: pd.Series) -> np.ndarray:
    if cells.dtype.kind == "f":
        return cells.to_numpy()
    codes = _codes(book, cells)
    return np.select([codes > 0, codes == 0], [codes, VOID], np.nan)


def _as_texts(values: np.ndarray, texts: np.ndarray) -> pd.Series:
    codes = np.where(values > 0, values, 0).astype(int)
    return pd.Series(texts[codes], dtype="str").mask(np.isnan(values))

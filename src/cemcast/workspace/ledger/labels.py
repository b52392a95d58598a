"""The numbers that users see. A sample that the lab did not number gets one made up."""

from itertools import count

import numpy as np

from cemcast.workspace.ledger.book import NUMBER, PRODUCT, TIME, Book


def label_samples(book: Book, samples: np.ndarray, mills: np.ndarray) -> None:
    """Give each sample the lab's number, or else its date, its mill and a count within those.

    A made-up number is never given to a second sample, and is kept while it is still true.
    """
    if not book.are_samples:
        return
    numbers = book.names[samples, NUMBER]
    book.labels[samples[numbers > 0]] = [book.texts[number] for number in numbers[numbers > 0]]
    lacking = np.flatnonzero(numbers == 0)
    lacking = lacking[np.argsort(book.names[samples[lacking], TIME], kind="stable")]
    days = book.day[samples[lacking]].astype("datetime64[D]").astype(str)
    reached: dict[tuple[int, str], int] = {}
    for sample, day, mill in zip(samples[lacking], days, mills[lacking], strict=True):
        product, stem = int(book.names[sample, PRODUCT]), f"{day}-{book.texts[mill]}".rstrip("-")
        label = book.labels[sample]
        if label.rpartition("-")[0] != stem or (product, label) in book.made_up:
            counts = count(reached.get((product, stem), 1))
            reached[product, stem] = next(
                n for n in counts if (product, f"{stem}-{n}") not in book.made_up
            )
            label = book.labels[sample] = f"{stem}-{reached[product, stem]}"
        book.made_up.add((product, label))

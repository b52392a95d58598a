"""What the records ask of a person, in words."""

from cemcast.workspace.store import Store

MOST_QUESTIONS = 3  # of one kind


def questions_in(store: Store) -> list[str]:
    """What only a person can settle: held rows and withdrawals, odd dates, and rival tables."""
    texts = _first_few(
        [held.text for held in store.held], "are held too: see `cemcast records --held`"
    )
    odd = [
        f"{row.place}{row.sample_id and f' (sample {row.sample_id})'} is dated {row.value}: "
        + row.problem
        for row in store.odd_dates.itertuples()
    ]
    texts += _first_few(
        [text if text.endswith("?") else f"{text}." for text in odd], "rows have such dates"
    )
    return [*texts, *store.joined.questions]


def _first_few(texts: list[str], rest: str) -> list[str]:
    if len(texts) <= MOST_QUESTIONS + 1:
        return texts
    return [*texts[:MOST_QUESTIONS], f"{len(texts) - MOST_QUESTIONS:,} more {rest}."]

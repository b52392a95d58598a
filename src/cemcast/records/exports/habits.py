"""What a plant's exports have shown so far, which helps to read the next one."""

from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict

NEARLY_ALL = 0.8  # of two tables' headers, for the tables to be laid out alike


class Layout(BaseModel):
    """The headers of a table of samples, apart from its strengths, and whether it had any."""

    model_config = ConfigDict(frozen=True)

    source: str
    headers: frozenset[str]
    has_strengths: bool
    has_all_ages: bool  # the target age, and an earlier one
    is_guess: bool = False  # it made samples only since no table had strengths yet

    def resembles(self, headers: frozenset[str]) -> bool:
        return len(self.headers & headers) >= NEARLY_ALL * len(self.headers | headers)


class Habits(BaseModel):
    """The date orders and decimal marks, each with its source's name, and the layouts."""

    model_config = ConfigDict(frozen=True)

    orders: frozenset[tuple[str, str]] = frozenset()
    marks: frozenset[tuple[str, str]] = frozenset()
    layouts: frozenset[Layout] = frozenset()

    @property
    def with_strengths(self) -> frozenset[Layout]:
        return frozenset(layout for layout in self.layouts if layout.has_strengths)

    @property
    def has_misjudged(self) -> bool:
        """Whether a table that was taken for samples is unlike all that have had strengths."""
        headers = {layout.headers for layout in self.with_strengths}
        return bool(headers) and any(o.is_guess and o.headers not in headers for o in self.layouts)

    def orders_of(self, source: str) -> set[str]:
        return {order for name, order in self.orders if name == source}

    def mark_of(self, source: str) -> str | None:
        """The source's decimal mark, if it has shown only one."""
        marks = [mark for name, mark in self.marks if name == source]
        return marks[0] if len(marks) == 1 else None

    def plus(self, others: Iterable[Habits]) -> Habits:
        every = [self, *others]
        return Habits(
            orders=frozenset().union(*(habits.orders for habits in every)),
            marks=frozenset().union(*(habits.marks for habits in every)),
            layouts=frozenset().union(*(habits.layouts for habits in every)),
        )

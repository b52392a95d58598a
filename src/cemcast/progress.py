"""Progress of long loops: silent in a Python call, a bar when a command shows it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


_displays: list[Progress] = []


@contextmanager
def shown_on(display: Progress) -> Iterator[None]:
    """Draw every `track` and `step` inside the block on this display."""
    _displays.append(display)
    try:
        with display:
            yield
    finally:
        _displays.remove(display)


def is_shown() -> bool:
    return bool(_displays)


@contextmanager
def step(description: str) -> Iterator[None]:
    """Name work whose length is unknown while it runs."""
    for _ in track(iter([None]), description):
        yield


def track[T](items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield the items, advancing a bar that disappears when they are done."""
    if not _displays:
        yield from items
        return
    display = _displays[-1]
    bar = display.add_task(description, total=None)
    try:
        yield from display.track(items, total=total, task_id=bar)
    finally:
        display.remove_task(bar)

"""Independent fits side by side. The boosters release the interpreter, so threads are enough."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

MOST_THREADS = 4


def on_all_cores(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """The results in the order of the items, the same on any number of cores."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
        return list(pool.map(work, items))

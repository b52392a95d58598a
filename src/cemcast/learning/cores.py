"""Independent fits side by side. The boosters release the interpreter, so threads are enough."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

MOST_THREADS = 4


def on_all_cores(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """The results in the order of the items, the same on any number of cores."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
        return list(pool.map(work, items))


def serial_algebra() -> AbstractContextManager[Any]:
    """Keep BLAS to one thread: on small matrices that is faster, and the same to the last bit."""
    return _libraries().limit(limits=1, user_api="blas")


@cache
def _libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (SciPy has a BLAS of its own, found only once loaded)

    return ThreadpoolController()

"""Runs independent fits in parallel. The boosters release the GIL, so threads are enough."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

MOST_THREADS = 4


def on_all_cores[T, R](work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Call `work` on each item in a pool of threads, and give the results in the items' order."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
        return list(pool.map(work, items))


@contextmanager
def serial_algebra() -> Iterator[None]:
    """Keep BLAS to one thread: on small matrices that is faster, and the same to the last bit."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield


@cache
def _libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (SciPy has a BLAS of its own, found only once loaded)

    return ThreadpoolController()

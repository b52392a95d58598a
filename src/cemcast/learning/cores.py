"""Runs independent fits in parallel. The boosters release the GIL, so threads are enough."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

MOST_THREADS = 4


def core_count() -> int:
    """How many things to do at once."""
    return min(os.process_cpu_count() or 1, MOST_THREADS)


def on_all_cores[T, R](work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Call `work` on each item in a pool of threads, and give the results in the items' order."""
    with started_ahead(work, items) as results:
        return [result.result() for result in results]


@contextmanager
def started_ahead[T, R](work: Callable[[T], R], items: Iterable[T]) -> Iterator[list[Future[R]]]:
    """Work on the items in threads while the block runs. What has not begun by its end, won't."""
    pool = ThreadPoolExecutor(core_count())
    with serial_algebra():  # around all the threads, since the setting is the whole process's
        try:
            yield [pool.submit(work, item) for item in items]
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def serial_algebra() -> Iterator[None]:
    """Keep BLAS to one thread: on small matrices that is faster, and the same to the last bit."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield


@cache
def _libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (SciPy has a BLAS of its own, found only once loaded)

    return ThreadpoolController()

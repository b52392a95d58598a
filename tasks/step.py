"""The Prefect task that every step is."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from prefect import Task
from prefect.cache_policies import NO_CACHE

P = ParamSpec("P")
R = TypeVar("R")


def step(function: Callable[P, R]) -> Task[P, R]:
    """A task that caches and stores nothing: the workspace already knows what is done."""
    return Task(function, cache_policy=NO_CACHE, persist_result=False)

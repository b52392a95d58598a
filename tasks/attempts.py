"""Each step of a run as a Prefect task, whose failure costs no other step."""

from collections.abc import Callable

from prefect import Task
from prefect.cache_policies import NO_CACHE

from cemcast.errors import InputError
from cemcast.tasks.result import RunResult


def as_task[**P, R](name: str, function: Callable[P, R]) -> Task[P, R]:
    """A task that caches and stores nothing: the workspace already knows what is done."""
    # A name that is given as text would be read as a template, and it may hold the lab's text.
    return Task(function, task_run_name=lambda: name, cache_policy=NO_CACHE, persist_result=False)


class Attempts:
    """Runs steps as tasks. One that fails is red in Prefect, gives None and joins `failed`."""

    def __init__(self) -> None:
        self.failed = RunResult()

    def __call__[**P, R](
        self, name: str, step: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs
    ) -> R | None:
        def run() -> R:  # without parameters, which Prefect would search through
            return step(*args, **kwargs)

        run.__name__ = getattr(step, "__name__", name)
        try:
            return as_task(name, run)()
        except Exception as error:
            self.failed = self.failed.with_error(error, name)
            return None

    def fail(self, name: str, problems: list[str]) -> None:
        """Show as failed the parts of a step that went wrong while the rest of it was done."""

        def failure(problem: str) -> None:
            raise InputError(problem)

        for problem in problems:
            self(name, failure, problem)

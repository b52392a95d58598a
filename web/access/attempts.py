"""The limits on wrong passwords. A colleague's slips at another computer lock nobody out."""

from threading import Lock

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from cemcast.web.access.users import LONGEST_NAME

PAUSE_MINUTES = 15
_PER_PAIR = RateLimitItemPerMinute(5, PAUSE_MINUTES, namespace="pair")
_PER_ADDRESS = RateLimitItemPerMinute(20, PAUSE_MINUTES, namespace="address")
_PER_NAME = RateLimitItemPerMinute(100, PAUSE_MINUTES, namespace="name")  # from many addresses


class Attempts:
    def __init__(self) -> None:
        self._limiter = MovingWindowRateLimiter(MemoryStorage())
        # Tries sent together must not pass the limit together, and each hash takes 64 MB.
        self.one_at_a_time = Lock()

    def allows(self, name: str, address: str) -> bool:
        return all(self._limiter.test(*limit) for limit in _limits(name, address))

    def count_failure(self, name: str, address: str) -> None:
        for limit in _limits(name, address):
            self._limiter.hit(*limit)


def _limits(name: str, address: str) -> list[tuple[RateLimitItemPerMinute, str]]:
    name = name[:LONGEST_NAME]
    return [(_PER_PAIR, f"{address} {name}"), (_PER_ADDRESS, address), (_PER_NAME, name)]

"""The limit on wrong passwords: for each name, and for each address whatever names it tries."""

from threading import Lock

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from cemcast.web.access.users import LONGEST_NAME

PAUSE_MINUTES = 15
_PER_NAME = RateLimitItemPerMinute(5, PAUSE_MINUTES, namespace="name")
_PER_ADDRESS = RateLimitItemPerMinute(20, PAUSE_MINUTES, namespace="address")


class Attempts:
    def __init__(self) -> None:
        self._limiter = MovingWindowRateLimiter(MemoryStorage())
        # Tries sent together must not pass the limit together, and each hash takes 64 MB.
        self.one_at_a_time = Lock()

    def allows(self, name: str, address: str) -> bool:
        test = self._limiter.test
        return test(_PER_NAME, name[:LONGEST_NAME]) and test(_PER_ADDRESS, address)

    def count_failure(self, name: str, address: str) -> None:
        self._limiter.hit(_PER_NAME, name[:LONGEST_NAME])
        self._limiter.hit(_PER_ADDRESS, address)

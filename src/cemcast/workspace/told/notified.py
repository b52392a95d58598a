"""Who has been told what. The marks are empty files, which even a full disk has room for."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

_EVERYONE = "all"


@dataclass(frozen=True)
class Notified:
    """The marks in one folder. What all addresses have had is not owed to one added later."""

    folder: Path

    def has(self, key: str, address: str) -> bool:
        return self._mark(key, _EVERYONE).exists() or self._mark(key, address).exists()

    def add(self, key: str, address: str, addresses: list[str]) -> None:
        """Note a delivery to one of the addresses."""
        self._mark(key, address).touch()
        marks = [self._mark(key, each) for each in addresses]
        if all(mark.exists() for mark in marks):
            self._mark(key, _EVERYONE).touch()
            for mark in marks:
                mark.unlink()

    def keep_only(self, keys: Iterable[str]) -> None:
        """Forget the rest, so that they are news if they come back."""
        current = set(map(_digest, keys))
        for mark in self.folder.iterdir():
            if mark.stem not in current:
                mark.unlink()

    def _mark(self, key: str, address: str) -> Path:
        return self.folder / f"{_digest(key)}.{_digest(address)[:8]}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:20]

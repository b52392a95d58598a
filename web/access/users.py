"""Named users, in a TOML file that holds each one's role and the Argon2 hash of their password."""

import tomllib
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from pathlib import Path

import tomlkit
from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError
from filelock import FileLock

from cemcast.errors import InputError, suggest
from cemcast.workspace.files import write_atomically

SHORTEST_PASSWORD = 10
LONGEST_NAME = 64
_HASHER = PasswordHasher()


class Role(StrEnum):
    READER = "reader"
    EDITOR = "editor"


@dataclass(frozen=True)
class User:
    name: str
    role: Role
    password_hash: str = field(default="", repr=False)

    @property
    def can_edit(self) -> bool:
        return self.role is Role.EDITOR


def read_users(path: Path) -> dict[str, User]:
    """The users by name. A file that is not there has none."""
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
        return {n: User(n, Role(own["role"]), str(own["password"])) for n, own in tables.items()}
    except ValueError, KeyError, TypeError:
        raise InputError(
            f"{path} is not a file of users, or is damaged. Restore it, or delete it and add each "
            "user again with `cemcast user add NAME`."
        ) from None


def add_user(path: Path, name: str, role: Role, password: str) -> None:
    """Add a user, or give one who is there a new role and password."""
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable() and name == name.strip()):
        raise InputError(f"A name has 1 to {LONGEST_NAME} characters, and no space at either end.")
    if len(password) < SHORTEST_PASSWORD:
        raise InputError(f"The password is too short. Use {SHORTEST_PASSWORD} characters or more.")
    with FileLock(f"{path}.lock"):
        _write(path, read_users(path) | {name: User(name, role, _HASHER.hash(password))})


def remove_user(path: Path, name: str) -> None:
    with FileLock(f"{path}.lock"):
        if (users := read_users(path)).pop(name, None) is None:
            remedy = suggest(name, users) if users else "It has none."
            raise InputError(f'{path} has no user "{name}". {remedy}')
        _write(path, users)


def user_with_password(path: Path, name: str, password: str) -> User | None:
    """None for a wrong password and for an unknown name, which take equally long to refuse."""
    user = read_users(path).get(name)
    try:
        _HASHER.verify(user.password_hash if user else _nobodys_hash(), password)
    except VerificationError, InvalidHashError:
        return None
    return user


@cache
def _nobodys_hash() -> str:
    return _HASHER.hash("")


def _write(path: Path, users: dict[str, User]) -> None:
    tables = {n: {"role": str(own.role), "password": own.password_hash} for n, own in users.items()}
    write_atomically(path, tomlkit.dumps(tables), mode=0o600)

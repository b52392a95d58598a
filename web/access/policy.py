"""Where the app listens and whom it admits. An unsafe combination is refused before it starts."""

import os
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from cemcast.deployments.servers.endpoint import HOST
from cemcast.errors import InputError
from cemcast.web.access.users import read_users

TOKEN_VARIABLE = "CEMCAST_APP_TOKEN"
SHORTEST_TOKEN = 16  # where other computers can guess at it
LOOPBACK = (HOST, "localhost")


def _token() -> str:
    return os.environ.get(TOKEN_VARIABLE) or secrets.token_hex(16)


@dataclass(frozen=True)
class Policy:
    """Without `users`, the token admits a browser too. With them it only lets programs read."""

    host: str = HOST
    users: Path | None = None
    url: str | None = None  # as people type it
    certificate: Path | None = None
    key: Path | None = None
    proxy: str | None = None  # the addresses whose X-Forwarded headers are believed
    token: str = field(default_factory=_token, repr=False)

    def __post_init__(self) -> None:
        if self.users and not read_users(self.users):
            raise InputError(
                f"{self.users} holds no users. Add one with "
                f"`cemcast user add NAME --editor --users {self.users}`."
            )
        if self.key and not self.certificate:
            raise InputError("--key belongs to a certificate. Name that with --certificate.")
        if self.host not in LOOPBACK or self.url or self.proxy or self.certificate:
            self._require_what_a_network_needs()

    @property
    def hosts(self) -> tuple[str, ...]:
        """The names by which a browser may call the app."""
        name = urlsplit(self.url).hostname if self.url else HOST
        return LOOPBACK if name in LOOPBACK else (str(name),)

    @property
    def scheme(self) -> str:
        return urlsplit(self.url).scheme if self.url else "http"

    def is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(), self.token.encode())

    def link(self, port: int) -> str:
        """The address to print. A token that the user chose is left out, since it lasts."""
        address = self.url or f"http://{HOST}:{port}"
        is_secret = self.users or self.token == os.environ.get(TOKEN_VARIABLE)
        return address if is_secret else f"{address}/?token={self.token}"

    def _require_what_a_network_needs(self) -> None:
        needs = "An app that other computers can reach needs"
        if not self.users:
            raise InputError(
                f"{needs} named users. Add them with `cemcast user add NAME`, and give their file "
                "with --users."
            )
        if not (self.certificate or self.proxy):
            raise InputError(
                f"{needs} TLS, or passwords would travel in the clear. Give --certificate and "
                "--key, or the address of the proxy that provides it with --proxy."
            )
        url = urlsplit(self.url or "")
        is_forwarded_port = url.scheme == "http" and url.hostname in LOOPBACK
        is_safe = url.scheme == "https" or (is_forwarded_port and not self.certificate)
        if not (is_safe and url.hostname) or url.path.strip("/"):
            raise InputError(
                f"{needs} the address that people will type, with https and no path. Give it as "
                "in --url https://cemcast.example.com."
            )
        if len(self.token) < SHORTEST_TOKEN:
            raise InputError(
                f"{TOKEN_VARIABLE} could be guessed. Give it {SHORTEST_TOKEN} random characters or "
                "more."
            )

"""Where a server on this computer listens, and the token that it asks for."""

import os
import secrets
import socket
from dataclasses import dataclass, field

from cemcast.errors import InputError

HOST = "127.0.0.1"
TOKEN_VARIABLE = "CEMCAST_SERVER_TOKEN"


@dataclass(frozen=True)
class Endpoint:
    """A listening socket on loopback. Its token is None if the server has a login of its own."""

    socket: socket.socket
    token: str | None = field(repr=False)

    @property
    def address(self) -> str:
        return f"http://{HOST}:{self.socket.getsockname()[1]}"

    @property
    def link(self) -> str:
        """The address to print. A token that the user chose is left out, since it lasts."""
        if self.token in (None, os.environ.get(TOKEN_VARIABLE)):
            return self.address
        return f"{self.address}/?token={self.token}"


def new_token() -> str:
    """Give the user's token, or else one that nobody can guess."""
    return os.environ.get(TOKEN_VARIABLE) or secrets.token_hex(16)


def listen(
    token: str | None, port: int | None = None, usual: int = 0, host: str = HOST
) -> Endpoint:
    """Take the port that was asked for, or else the usual one, or else any that is free."""
    try:
        return Endpoint(socket.create_server((host, usual if port is None else port)), token)
    except OSError as error:
        if port is None and usual:
            return listen(token, host=host)
        cause = os.strerror(error.errno or 0)
        raise InputError(f"Port {port} can't be used: {cause}. Choose another.") from None

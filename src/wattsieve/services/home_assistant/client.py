"""The connection to Home Assistant's WebSocket API. The token leaves the program here, and nowhere else."""

import itertools
import json
import logging
import re
import socket
import ssl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import urlsplit

from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.sync import client as websocket

from wattsieve.core.errors import InputError

_USUAL_PORT = 8123
_HANDSHAKE_S, _ANSWER_S = 10, 300
# As much as the Supervisor passes on.
_MOST_MESSAGE_BYTES = 64 * 2**20
# The library logs every frame when debugging, the token's too. This logger is in no hierarchy, so nothing turns it on.
_NO_LOG = logging.Logger(__name__, logging.CRITICAL + 1)


@dataclass(frozen=True)
class Server:
    """A Home Assistant, and the token that was given for it. `address` has a scheme, and no final slash."""

    address: str
    token: str = field(repr=False)

    @classmethod
    def typed(cls, address: str, token: str) -> Self:
        """From what a user types or pastes, which may be the address of any page of Home Assistant."""
        address, token = address.strip(), token.strip().removeprefix("Bearer ")
        # The address is not quoted, in case it is the token or holds a password.
        refusal = InputError("home_assistant_address_wrong")
        try:
            parts = urlsplit(address if "://" in address else f"//{address}")
            host, port = parts.hostname or "", parts.port
            host.encode("idna")
        except ValueError:
            raise refusal from None
        is_host = re.fullmatch(r"[\w.:-]+", host) and "@" not in parts.netloc and not address.startswith("eyJ")
        if not is_host or parts.scheme not in ("", "http", "https"):
            raise refusal
        if not re.fullmatch(r"[!-~]+", token):
            raise InputError("home_assistant_token_missing")
        usual_port = "" if parts.scheme or port else f":{_USUAL_PORT}"
        return cls(f"{parts.scheme or 'http'}://{parts.netloc.lower().rstrip(':')}{usual_port}", token)


class Client:
    """Asks Home Assistant one thing at a time. Every failure is an `InputError` that does not hold the token."""

    def __init__(self, server: Server, link: websocket.ClientConnection) -> None:
        self._server, self._link, self._ids = server, link, itertools.count(1)
        self.address = server.address
        if self._exchange(None, _HANDSHAKE_S).get("type") != "auth_required":
            raise InputError("not_home_assistant", self.address)
        answer = self._exchange({"type": "auth", "access_token": server.token}, _HANDSHAKE_S)
        if answer.get("type") != "auth_ok":
            raise InputError("home_assistant_token_refused", self.address)
        self.version = tuple(map(int, re.findall(r"\d+", str(answer.get("ha_version")))[:2]))

    def call(self, command: str, **fields: Any) -> Any:
        """The result of one command."""
        answer = self._exchange({"id": next(self._ids), "type": command, **fields}, _ANSWER_S)
        if not answer.get("success"):
            error = answer.get("error") or {}
            if error.get("code") == "unauthorized":
                raise InputError("home_assistant_needs_admin", self.address)
            why = str(error.get("message")).replace(self._server.token, "…")[:200]
            raise InputError("home_assistant_refused", self.address, command=command, why=why)
        return answer.get("result")

    def _exchange(self, message: dict[str, Any] | None, timeout_s: float) -> dict[str, Any]:
        # No cause is kept: the other side chooses its words, and could echo the token.
        try:
            if message:
                self._link.send(json.dumps(message, separators=(",", ":")))
            return dict(json.loads(self._link.recv(timeout_s)))
        except (OSError, WebSocketException):
            raise InputError("home_assistant_lost", self.address) from None
        except (ValueError, TypeError):
            raise InputError("not_home_assistant", self.address) from None


@contextmanager
def connect(server: Server) -> Iterator[Client]:
    """Connect and log in. A certificate is verified, and neither a redirect nor a proxy is followed."""
    parts = urlsplit(server.address)
    endpoint = parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
    uri = f"ws{server.address.removeprefix('http')}/api/websocket"
    with ExitStack() as stack:
        try:
            # Given a socket, the library can reach no other address.
            own = stack.enter_context(socket.create_connection(endpoint, _HANDSHAKE_S))
            own.settimeout(None)
            # Long work between two calls must not pass for a dead peer, so there are no pings.
            settings: dict[str, Any] = {"max_size": _MOST_MESSAGE_BYTES, "logger": _NO_LOG, "ping_interval": None}
            link = stack.enter_context(websocket.connect(uri, sock=own, open_timeout=_HANDSHAKE_S, **settings))
        except ssl.SSLCertVerificationError as error:
            raise InputError("home_assistant_certificate", server.address, error=error.verify_message) from None
        except OSError as error:
            why = error.strerror or "it did not answer"
            raise InputError("home_assistant_unreachable", server.address, error=why) from None
        except (WebSocketException, ValueError) as error:
            # A proxy, such as the Supervisor, answers so while Home Assistant restarts.
            if isinstance(error, InvalidStatus) and error.response.status_code >= 500:
                raise InputError("home_assistant_unreachable", server.address, error="it is not running") from None
            raise InputError("not_home_assistant", server.address) from None
        yield Client(server, link)

"""HTTP to the daemon.

Once one daemon has answered, no other is tried: a user's own daemon that is restarting must not be
mistaken for the system's, which has none of its watches.
"""

from __future__ import annotations

import json
import os
import socket
import struct
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse

from .errors import Refused, Unavailable
from .server import Server

SYSTEM_SOCKET = "/run/qwarden/qwarden.sock"
SEND_SECONDS = 30
# The faults that come before a credential is read.
BEFORE_PROOF = (401, 413, 429, 503)


def _folder(variable: str, below: str = "") -> str | None:
    value = os.environ.get(variable, "")
    return value + below if value.startswith("/") else None


def _usual_sockets() -> list[str]:
    state = _folder("XDG_STATE_HOME") or _folder("HOME", "/.local/state")
    places = [_folder("XDG_RUNTIME_DIR", "/qwarden/qwarden.sock"),
              state and f"{state}/qwarden/{os.uname().nodename}.sock", SYSTEM_SOCKET]
    return [place for place in places if place]


def _connect_path(path: str) -> socket.socket:
    # With settimeout, connecting to a full backlog would fail at once instead of waiting.
    peer = socket.socket(socket.AF_UNIX)
    try:
        peer.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", SEND_SECONDS, 0))
        peer.connect(path)
    except OSError:
        peer.close()
        raise
    return peer


def _fault(response: HTTPResponse) -> Exception:
    try:
        sentence = str(json.load(response)["error"])
    except (ValueError, KeyError, TypeError):
        sentence = f"the daemon refused the request with HTTP status {response.status}"
    return Unavailable(sentence) if response.status == 503 else Refused(sentence, response.status)


class Transport:
    def __init__(self, path: str | None, server: str | None) -> None:
        if path and server:
            raise ValueError("give a socket or a server, not both")
        if not path and not server:
            path, server = os.environ.get("QWARDEN_SOCKET"), os.environ.get("QWARDEN_SERVER")
        self._server = Server(server) if server and not path else None
        named = self._server.name if self._server else path
        self._places = [named] if named else _usual_sockets()
        self.answered: str | None = None

    def _connect(self) -> socket.socket:
        faults = []
        for place in [self.answered] if self.answered else self._places:
            try:
                peer = self._server.connect(SEND_SECONDS) if self._server else _connect_path(place)
            except OSError as error:
                faults.append(f"{place} ({error.strerror or error})")
            else:
                self.answered = place
                return peer
        advice = "" if self.answered or self._server else (
            ". Start one for your own jobs with `qwardend &`, which needs neither root nor a "
            "configuration, or name another with QWARDEN_SOCKET.")
        raise Unavailable(f"no daemon answers at {' or '.join(faults)}{advice}")

    @contextmanager
    def ask(self, method: str, target: str, body: bytes,
            timeout: float | None) -> Iterator[HTTPResponse]:
        """Gives a good reply to read. `timeout` is the longest silence."""
        with closing(HTTPConnection("localhost")) as connection:
            connection.sock = self._connect()
            connection.sock.settimeout(timeout)
            headers, nonce = {"Content-Type": "application/json"} if body else {}, None
            try:
                if self._server:
                    headers["Authorization"], nonce = self._server.vouch(
                        connection.sock, f"{method} {target}\n".encode() + body)
                try:
                    connection.request(method, target, body or None, headers)
                except (BrokenPipeError, ConnectionResetError):
                    # A refusal can arrive before the request is all sent.
                    response = HTTPResponse(connection.sock)
                    response.begin()
                else:
                    response = connection.getresponse()
                with response:
                    if nonce and response.status not in BEFORE_PROOF \
                            and response.getheader("Qwarden-Proof") != nonce:
                        raise Unavailable(f"what answers at {self.answered} has not shown that it "
                                          "is qwardend")
                    if response.status != 200:
                        raise _fault(response)
                    yield response
            except (OSError, HTTPException) as error:
                raise Unavailable(f"lost the daemon at {self.answered}: {error}") from error

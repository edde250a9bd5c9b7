"""A daemon on another host. Each request goes in a MUNGE credential that only it can decode."""

from __future__ import annotations

import os
import pwd
import re
import socket
import subprocess

from .errors import Refused, Unavailable

ADDRESS = re.compile(
    r"(?:(?P<user>.+)@)?(?:\[(?P<v6>[^\]]+)\]|(?P<host>[^:/@\[]+))(?::(?P<port>\d+))?")
DEFAULT_ACCOUNT, DEFAULT_PORT = "qwarden", 7743
REQUEST_MAX = 256 << 10
TTL_SECONDS = KEEPALIVE_SECONDS = 60


def _uid(account: str) -> int:
    try:
        return int(account) if account.isdecimal() else pwd.getpwnam(account).pw_uid
    except KeyError:
        raise ValueError(f"this host knows no user {account!r}; give the daemon's account as "
                         "USER@HOST or UID@HOST") from None


class Server:
    def __init__(self, address: str) -> None:
        parts = ADDRESS.fullmatch(address)
        self._port = int(parts["port"] or DEFAULT_PORT) if parts else 0
        if not parts or not 0 < self._port < 65536:
            raise ValueError(f"the server {address!r} is not [USER@]HOST[:PORT]")
        self._uid = _uid(parts["user"] or DEFAULT_ACCOUNT)
        self._host = parts["v6"] or parts["host"]
        self.name = f"{self._host} port {self._port}"

    def connect(self, timeout: float) -> socket.socket:
        peer = socket.create_connection((self._host, self._port), timeout)
        # A stream of events may be silent for good, and so may a host that has died.
        peer.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, KEEPALIVE_SECONDS)
        return peer

    def vouch(self, peer: socket.socket, request: bytes) -> tuple[str, str]:
        """Gives the credential, and the nonce by which the reply will show that it was decoded."""
        if len(request) > REQUEST_MAX:
            raise Refused(f"a request to another host may have up to {REQUEST_MAX >> 10} KiB; "
                          "name fewer jobs", 413)
        address, port = peer.getpeername()[:2]
        nonce, munged = os.urandom(16).hex(), os.environ.get("QWARDEN_MUNGE_SOCKET")
        payload = f"qwarden/1 {nonce} {address.partition('%')[0]} {port}\n".encode() + request
        try:
            done = subprocess.run(["munge", f"--restrict-uid={self._uid}", f"--ttl={TTL_SECONDS}",
                                   *([f"--socket={munged}"] if munged else [])],
                                  input=payload, capture_output=True)
            fault = done.stderr.decode(errors="replace").strip()
            if done.returncode == 0:
                return done.stdout.decode().strip(), nonce
        except OSError as error:
            fault = str(error)
        raise Unavailable(f"MUNGE on this host gives no credential: {fault}")

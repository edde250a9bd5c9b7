"""The leanest ways to call a program or the socket, so that what is timed is not Python."""

import os
import socket
from collections.abc import Mapping
from pathlib import Path


def spawn(argv: list[str], env: Mapping[str, str]) -> None:
    quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
    _, status = os.waitpid(os.posix_spawnp(argv[0], argv, env, file_actions=quiet), 0)
    if status:
        raise RuntimeError(f"{argv[:3]} failed")


def fetch(path: Path, target: str) -> bytes:
    """Connects, asks and reads the whole reply."""
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(path))
        client.sendall(f"GET /v1/{target} HTTP/1.0\r\n\r\n".encode())
        reply = b"".join(iter(lambda: client.recv(1 << 20), b""))
    if reply[9:12] != b"200":
        raise RuntimeError(reply[:300])
    return reply

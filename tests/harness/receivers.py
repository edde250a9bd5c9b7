"""Real servers on loopback that take the daemon's notices, and can be stopped and started."""

import asyncio
import email
import email.policy
import json
import ssl
import subprocess
import threading
from email.message import EmailMessage
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from aiosmtpd.controller import Controller

SECRET = "T0PS3CRET"


def certificate(folder: Path) -> tuple[str, ssl.SSLContext]:
    """A self-signed certificate for 127.0.0.1: its file, and a server's context."""
    cert, key = folder / "cert.pem", folder / "key.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test",
                    "-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key],
                   check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(cert, key)
    return str(cert), context


class Webhook:
    """Keeps the messages that it answers with a 2xx `status`. It stalls while `open` is clear."""

    def __init__(self, port: int) -> None:
        self.port, self.status, self.tries = port, 200, 0
        self.tls: ssl.SSLContext | None = None
        self.messages: list[Any] = []
        self.open = threading.Event()
        self.open.set()
        self._server: ThreadingHTTPServer | None = None

    def entry(self, **keys: Any) -> dict[str, Any]:
        scheme = "https" if self.tls else "http"
        return {"webhook": f"{scheme}://127.0.0.1:{self.port}/{SECRET}", "every": "0.1s", **keys}

    def start(self) -> None:
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                assert (self.path, self.headers["Content-Type"]) == (
                    f"/{SECRET}", "application/json")
                message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                hook.tries += 1
                hook.open.wait()
                status = hook.status
                if status // 100 == 2:
                    hook.messages.append(message)
                self.send_response(status)
                self.send_header("Location", f"http://127.0.0.1:{hook.port}/elsewhere")
                self.end_headers()

            def log_message(self, format: str, *args: Any) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        if self.tls:
            self._server.socket = self.tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def stop(self) -> None:
        self.open.set()
        if self._server:
            self._server.shutdown()
            self._server.server_close()
        self._server = None

    def notices(self, topic: str) -> list[Any]:
        return [notice for message in self.messages for notice in message["notices"]
                if notice["topic"] == topic]


class MailServer:
    """Turns away the addresses in `refused`, and stalls on those in `stalled`."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.refused: set[str] = set()
        self.stalled: set[str] = set()
        self.asked: list[str] = []
        self.mails: list[tuple[list[str], EmailMessage]] = []
        self._controller: Controller | None = None

    def entry(self, **keys: Any) -> dict[str, Any]:
        return {"mail": f"smtp://127.0.0.1:{self.port}", "from": "qwarden@example.org",
                "every": "0.1s", **({} if "to" in keys else {"domain": "example.org"}), **keys}

    def start(self, **options: Any) -> None:
        self._controller = Controller(self, hostname="127.0.0.1", port=self.port, ready_timeout=60,
                                      server_hostname="localhost", **options)
        self._controller.start()

    def stop(self) -> None:
        self.stalled.clear()
        if self._controller:
            self._controller.stop()
        self._controller = None

    async def handle_RCPT(self, server: Any, session: Any, envelope: Any, address: str,
                          options: Any) -> str:
        self.asked.append(address)
        while address in self.stalled:
            await asyncio.sleep(0.05)
        if address in self.refused:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server: Any, session: Any, envelope: Any) -> str:
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.mails.append((envelope.rcpt_tos, mail))
        return "250 OK"

    def text_for(self, user: str) -> str:
        return "".join(mail.get_body().get_content() for to, mail in self.mails
                       if f"{user}@example.org" in to)

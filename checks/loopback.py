"""A loopback HTTP server that answers from a function and remembers every exchange."""

import json
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: str
    headers: dict[str, str]  # Names are in lower case.
    body: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.body) if self.body else None


@dataclass(frozen=True)
class Document:
    """A reply that isn't JSON."""

    text: str
    headers: dict[str, str]


Reply = tuple[int, Any]


@dataclass
class Mock:
    url: str = ""
    requests: list[Request] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)

    def clear(self) -> None:
        self.requests.clear()
        self.replies.clear()


@contextmanager
def mock(answer: Callable[[Request], Reply]) -> Iterator[Mock]:
    seen = Mock()

    class Handler(BaseHTTPRequestHandler):
        def serve(self) -> None:
            target = urlsplit(self.path)
            headers = {name.lower(): value for name, value in self.headers.items()}
            body = self.rfile.read(int(headers.get("content-length", 0)))
            request = Request(self.command, target.path, target.query, headers, body)
            seen.requests.append(request)
            status, reply = answer(request)
            seen.replies.append((status, reply))
            if not isinstance(reply, Document):
                as_json = Document(json.dumps(reply), {"Content-Type": "application/json"})
                reply = Document("", {}) if reply is None else as_json
            content = reply.text.encode()
            self.send_response(status)
            for name, value in reply.headers.items():
                self.send_header(name, value)
            if content:
                self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, format: str, *args: Any) -> None:
            """The exchanges are in `seen`."""

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    class Server(ThreadingHTTPServer):
        # A run over many targets connects more often at once than the default of 5.
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        assert server.server_address[0] == "127.0.0.1"
        seen.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield seen
        finally:
            server.shutdown()


def free_ports(count: int) -> list[int]:
    held = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in held]
    for listener in held:
        listener.close()
    return ports

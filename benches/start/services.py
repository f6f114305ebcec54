"""What a function talks to: Lambda's runtime API in plain HTTP, and everything else over TLS."""

import json
import queue
import ssl
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Answer = Callable[[BaseHTTPRequestHandler, Any], Any]


def serve(answer: Answer, keys: Path | None = None) -> str:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True
        wbufsize = -1

        def respond(self) -> None:
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            content = json.dumps(answer(self, json.loads(body) if body else None)).encode()
            self.send_response_only(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Lambda-Runtime-Aws-Request-Id", "1")
            self.send_header("Lambda-Runtime-Deadline-Ms", str(int(time.time() + 30) * 1000))
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PUT = respond

    class Server(ThreadingHTTPServer):
        def handle_error(self, *_: Any) -> None:
            """Each function is killed with its connections open."""

    server = Server(("127.0.0.1", 0), Handler)
    if keys:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(keys / "server.pem", keys / "server.key")
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"{'https' if keys else 'http'}://127.0.0.1:{server.server_port}"


class Runtime:
    """Gives out its events one at a time, and keeps each answer with the time at which it came."""

    def __init__(self, events: list[Any]) -> None:
        self.events = events
        self.answers: queue.Queue[tuple[float, Any]] = queue.Queue()
        self.address = serve(self.answer).removeprefix("http://")

    def answer(self, request: BaseHTTPRequestHandler, body: Any) -> Any:
        if request.command == "POST":
            self.answers.put((time.perf_counter(), body))
            return {}
        if not self.events:
            threading.Event().wait()
        return self.events.pop(0)


class Account:
    """DynamoDB without its conditions, which one function at a time never fails, and Secrets Manager."""

    def __init__(self) -> None:
        self.rows: dict[str, Any] = {}

    def write(self, change: Any) -> None:
        if "Item" in change:
            self.rows[change["Item"]["pk"]["S"]] = change["Item"]
        else:
            self.rows.pop(change["Key"]["pk"]["S"], None)

    def found(self, keys: list[Any]) -> list[Any]:
        return [self.rows[key["pk"]["S"]] for key in keys if key["pk"]["S"] in self.rows]

    def answer(self, request: BaseHTTPRequestHandler, body: Any) -> Any:
        match request.headers["x-amz-target"].split(".")[1]:
            case "GetSecretValue":
                return {"SecretString": "a-key-for-the-stub"}
            case "GetItem":
                rows = self.found([body["Key"]])
                return {"Item": rows[0]} if rows else {}
            case "BatchGetItem":
                return {"Responses": {name: self.found(asked["Keys"]) for name, asked in body["RequestItems"].items()}}
            case "TransactWriteItems":
                for item in body["TransactItems"]:
                    self.write(item.get("Put") or item["Delete"])
            case "PutItem" | "DeleteItem":
                self.write(body)
        return {}

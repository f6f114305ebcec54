"""The fleet's one system and a scripted model, on loopback. They count the calls that they get."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit

PAGE = 100


class StandIns(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, port: int, trackers: int) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.trackers = trackers
        self.turns: list[tuple[str, object]] = []
        self.calls = 0
        self.counting = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def page(self, start: int) -> object:
        end = min(start + PAGE, self.trackers)
        data = [{"serial": f"T-{n}", "charge": n % 100, "fittedTo": f"A-{n}"} for n in range(start, end)]
        return {"data": data, "next": str(end) if end < self.trackers else None}

    def completion(self, messages: list[Any]) -> object:
        """The next of `turns`, in Anthropic's format. A tool that failed gets no reply that could be read."""
        if '"is_error": true' in json.dumps(messages[-1]):
            return {"failed": messages[-1]}
        turn = sum(message["role"] == "assistant" for message in messages)
        name, arguments = self.turns[turn]
        use = {"type": "tool_use", "id": f"call_{turn}", "name": name, "input": arguments}
        return {"content": [use], "stop_reason": "tool_use"}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: StandIns

    def answer(self) -> None:
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = urlsplit(self.path)
        with self.server.counting:
            self.server.calls += 1
        if url.path == "/v1/messages":
            content = self.server.completion(json.loads(sent)["messages"])
        elif url.path == "/trackers":
            content = self.server.page(int(parse_qs(url.query).get("after", ["0"])[0]))
        else:
            content = {"id": "c-1", "bay": "north"}
        body = json.dumps(content).encode()
        self.send_response_only(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_PUT = do_POST = do_DELETE = answer

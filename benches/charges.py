"""A payment API for sync.sh, which makes its pages up as they are asked for. A POST to /COUNT sets how many it has."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


class Charges(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    count = 0

    def do_POST(self) -> None:
        Charges.count = int(self.path.lstrip("/"))
        self.answer({})

    def do_GET(self) -> None:
        query = parse_qs(urlsplit(self.path).query)
        start = int(query.get("after", ["0"])[0])
        end = min(start + int(query["limit"][0]), self.count)
        data = [{"id": f"c{n}", "customer": f"k{n % 50}", "amount": n + 0.5, "refunded": 0} for n in range(start, end)]
        self.answer({"data": data, "has_more": end < self.count, "next": str(end)})

    def answer(self, content: object) -> None:
        body = json.dumps(content).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Charges).serve_forever()

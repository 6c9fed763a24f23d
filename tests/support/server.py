"""A publisher's web server on loopback, with the faults that real ones have."""

import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl


@dataclass
class Page:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    states_length: bool = True
    sent_bytes: int | None = None
    failures: int = 0
    failure_status: int = 503
    silent: bool = False


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.do_GET(self.rfile.read(int(self.headers["Content-Length"])))

    def do_GET(self, body=None):
        self.server.bodies.append(body)
        self.server.requests.append((self.path, dict(self.headers)))
        path, _, query = self.path.partition("?")
        if service := self.server.services.get(path):
            page = service(dict(parse_qsl(query)), body)
        else:
            page = self.server.pages.get(self.path, Page(b"Not found", 404))
        if page.silent:
            self.server.closing.wait(5)
            return
        status = 304 if self._unchanged(page) else page.status
        if page.failures:
            page.failures, status = page.failures - 1, page.failure_status
        self.server.statuses.append(status)
        self.send_response_only(status)
        for name, value in ({"Date": self.date_time_string()} | page.headers).items():
            self.send_header(name, value)
        if page.states_length and status != 304:
            self.send_header("Content-Length", str(len(page.body)))
        self.end_headers()
        if status != 304:
            self.wfile.write(page.body[: page.sent_bytes])

    def _unchanged(self, page):
        if "If-None-Match" in self.headers:
            return self.headers["If-None-Match"] == page.headers.get("ETag")
        dates = self.headers.get("If-Modified-Since"), page.headers.get("Last-Modified")
        return all(dates) and parsedate_to_datetime(dates[0]) >= parsedate_to_datetime(dates[1])

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    tls = None
    dropped_handshakes = 0

    def get_request(self):
        connection, address = super().get_request()
        if self.dropped_handshakes:
            self.dropped_handshakes -= 1
            with connection:
                connection.recv(1 << 16)
            raise ConnectionAbortedError
        return self.tls.wrap_socket(connection, server_side=True) if self.tls else connection, address


@contextmanager
def serving(tls=None):
    """A server whose `pages` are set by path; it records `requests`, `bodies` and `statuses`.

    `services` are functions from a query and a body to a page, by path without the query.
    """
    with Server(("127.0.0.1", 0), Handler) as server:
        server.pages, server.requests, server.statuses = {}, [], []
        server.services, server.bodies = {}, []
        server.closing, server.tls = threading.Event(), tls
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()

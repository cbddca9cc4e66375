"""A web server on loopback whose downloads can break."""

import http.server
import re
import threading
import time

import pytest


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append(self.headers)
        path, count = self.path.partition("?")[0], len(server.requests)
        server.asked.append((path, time.monotonic()))
        if server.is_silent(path):
            return server.closing.wait()
        body = server.files.get(path)
        body = body(count) if callable(body) else body
        if status := server.refuses(count) or (404 if body is None else None):
            return self._refuse(status)
        span = server.serves_ranges and re.match(r"bytes=(\d+)-(\d*)", self.headers["Range"] or "")
        start = int(span[1]) if span else 0
        end = min(len(body), int(span[2]) + 1) if span and span[2] else len(body)
        if span and start >= end:
            return self._refuse(416)
        self.send_response(206 if span else 200)
        if span:
            size = len(body) if server.gives_size_with_range(count) else "*"
            self.send_header("Content-Range", f"bytes {start}-{end - 1}/{size}")
        if modified := server.last_modified(count):
            self.send_header("Last-Modified", modified)
        if etag := server.etag(count):
            self.send_header("ETag", etag)
        server.served.append((path, end - start))
        sent = body[start : min(end, server.breaks_at(start, count) or end)]
        try:
            self._send(sent, end - start)
        except ConnectionError:
            return None

    def _send(self, sent, length):
        if self.server.gives_size:
            self.send_header("Content-Length", str(length))
        else:
            self.send_header("Transfer-Encoding", "chunked")
            ending = b"0\r\n\r\n" if len(sent) == length else b""
            sent = b"%x\r\n%b\r\n%b" % (len(sent), sent, ending)
        self.end_headers()
        self.wfile.write(sent)

    def _refuse(self, status):
        self.send_response(status)
        if self.server.retry_after is not None:
            self.send_header("Retry-After", self.server.retry_after)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def web(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.files = {}  # by path: the bytes, or a function from the request's number to them
        server.requests, server.asked, server.served = [], [], []
        server.serves_ranges = server.gives_size = True
        server.etag, server.breaks_at = lambda request: '"1"', lambda start, request: None
        server.gives_size_with_range = lambda request: True
        server.last_modified = lambda request: None
        server.refuses, server.retry_after = lambda request: None, None
        server.is_silent, server.closing = lambda path: False, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/month.pgn"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.closing.set()
        server.shutdown()

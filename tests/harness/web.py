"""A web server on loopback whose downloads can break."""

import http.server
import re
import threading

import pytest


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append(self.headers)
        path, count = self.path.partition("?")[0], len(server.requests)
        body = server.files.get(path)
        if status := server.refuses(count) or (404 if body is None else None):
            return self.send_error(status)
        span = server.serves_ranges and re.match(r"bytes=(\d+)-(\d*)", self.headers["Range"] or "")
        start = int(span[1]) if span else 0
        end = min(len(body), int(span[2]) + 1) if span and span[2] else len(body)
        if span and start >= end:
            return self.send_error(416)
        self.send_response(206 if span else 200)
        if span:
            self.send_header("Content-Range", f"bytes {start}-{end - 1}/{len(body)}")
        self.send_header("Content-Length", str(end - start))
        self.send_header("ETag", server.etag(count))
        self.end_headers()
        server.served.append((path, end - start))
        try:
            self.wfile.write(body[start : min(end, server.breaks_at(start, count) or end)])
        except ConnectionError:
            return None

    def log_message(self, *arguments):
        pass


@pytest.fixture
def web(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.files, server.requests, server.served, server.serves_ranges = {}, [], [], True
        server.etag, server.breaks_at = lambda request: '"1"', lambda start, request: None
        server.refuses = lambda request: None
        server.url = f"http://127.0.0.1:{server.server_port}/month.pgn"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()

"""moto's S3 on loopback, with the faults of a real network."""

import io
import os
import secrets
import threading
import time

import boto3
from moto.server import create_backend_app
from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.wrappers import Request, Response

_CODES = {
    400: "InvalidArgument",
    503: "SlowDown",
    409: "ConditionalRequestConflict",
    403: "AccessDenied",
}


class _Quiet(WSGIRequestHandler):
    def log(self, *_):
        pass


class S3Server:
    """`fault(request)` may answer None, an HTTP status, or one of:

    "cut": send half of the body. "lost": do the work, but answer 503. "hang": never answer.
    "unconditional": ignore If-None-Match.
    """

    def __init__(self, latency=0.0):
        self.latency, self.fault, self.requests = latency, lambda _: None, []
        self._moto = create_backend_app("s3")
        self._one_at_a_time = threading.Lock()  # moto's conditional write is not atomic
        self._closed = threading.Event()
        self._server = make_server("127.0.0.1", 0, self._serve, True, request_handler=_Quiet)
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self._server.port}",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self._outer = {n: os.environ.pop(n) for n in list(os.environ) if n.startswith("AWS_")}
        os.environ.update(self.environment)
        self.client = boto3.Session().client("s3")
        self.client.create_bucket(Bucket="chess")

    def versioned_bucket(self):
        """Make a bucket that keeps old versions, and return its name."""
        name = f"versioned-{secrets.token_hex(4)}"
        self.client.create_bucket(Bucket=name)
        self.client.put_bucket_versioning(
            Bucket=name, VersioningConfiguration={"Status": "Enabled"}
        )
        return name

    def close(self):
        self.fault = lambda _: None
        self._closed.set()
        # All of a process's mock servers share their buckets.
        boto3.Session().resource("s3").Bucket("chess").objects.delete()
        self._server.shutdown()
        for name in self.environment:
            os.environ.pop(name, None)
        os.environ.update(self._outer)

    def _serve(self, environ, start_response):
        request = Request(environ, shallow=True)
        self.requests.append((request.method, request.path))
        fault = self.fault(request)
        time.sleep(self.latency)
        if fault == "hang":
            self._closed.wait()
        if fault == "unconditional":
            environ.pop("HTTP_IF_NONE_MATCH", None)
        if fault in _CODES:
            Request(environ).get_data()
            return _refusal(fault)(environ, start_response)
        body = Request(environ).get_data()  # first, so that a frozen client holds no lock
        if len(body) < int(environ.get("CONTENT_LENGTH") or 0):
            return _refusal(503)(environ, start_response)
        environ["wsgi.input"] = io.BytesIO(body)
        with self._one_at_a_time:
            response = Response.from_app(self._moto, environ, buffered=True)
        if fault == "lost":
            response = _refusal(503)
        if fault == "cut":
            content = response.get_data()
            response.response = [content[: len(content) // 2]]
        return response(environ, start_response)


def _refusal(status):
    return Response(f"<Error><Code>{_CODES[status]}</Code></Error>", status)

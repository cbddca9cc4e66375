"""Reaching the broker: URLs, passwords, TLS, and messages that are not what they should be."""

import base64
import json
import secrets
import socket
import subprocess

import kombu.exceptions
import pytest

from plymill import PlymillError, UsageError
from plymill.workers.cluster.app import App
from plymill.workers.cluster.broker import Broker
from plymill.workers.cluster.heartbeats import live_workers
from tests.cluster.runs import RUN, assert_searched_once, assert_undisturbed, grade
from tests.harness.loopback import free_port, wait_until

PASSWORD, IN_URL = "s3cret;/@ +", "s3cret;%2F%40%20+"


@pytest.mark.parametrize(
    "url",
    [
        "",
        "localhost:6379",
        "amqp://:s3cret@127.0.0.1",
        "redis://",
        "redis://:s3cret@127.0.0.1:99999",
        "redis://:s3cret@127.0.0.1/zero",
        "redis://:s3cret/x@127.0.0.1",
        "redis://user:1#s3cret@127.0.0.1",
        "rediss://user:1?s3cret@127.0.0.1",
        "redis://127.0.0.1?password=s3cret",
        "rediss://:s3cret@127.0.0.1?ssl_cert_reqs=none",
        "rediss://:s3cret@127.0.0.1?ssl_ca_certs=/no/such/file",
    ],
)
def test_wrong_url_is_a_usage_error_without_the_password(url):
    with pytest.raises(UsageError) as refusal:
        Broker(url)
    assert "s3cret" not in str(refusal.value)


def test_url_gives_its_parts_and_prints_without_credentials():
    broker = Broker(f"redis://night:{IN_URL}@[::1]:7000/3")
    ours, celerys = broker.client.get_connection_kwargs(), App(broker).connection_for_read()
    assert (ours["username"], ours["password"]) == ("night", PASSWORD)
    assert (celerys.userid, celerys.password) == ("night", PASSWORD)
    assert str(broker) == "redis://[::1]:7000/3"
    assert "s3cret" not in repr(broker)


@pytest.mark.parametrize("command", [RUN, ("worker",)], ids=["grade", "worker"])
def test_unreachable_broker_gives_a_message_and_no_lake(cli, tmp_path, command):
    url = f"redis://:s3cret@127.0.0.1:{free_port()}/0"
    quick = {"PLYMILL_HEARTBEAT_SECONDS": "0.1"}
    done = cli(*command, "--lake", tmp_path / "lake", "--broker", url, expect=1, env=quick)
    assert "Cannot reach the broker" in done.stderr.splitlines()[-1]
    assert "s3cret" not in done.stderr
    assert not (tmp_path / "lake").exists()


def test_frozen_broker_is_reported_instead_of_awaited(cluster):
    cluster.redis.process.suspend()
    with pytest.raises(PlymillError, match="Cannot reach the broker"):
        Broker(cluster.url).check()


def test_wrong_or_missing_password_is_named(cluster, cli):
    guarded = cluster.another_redis("--requirepass", PASSWORD)
    with pytest.raises(PlymillError, match=r"needs a password. Put `:PASSWORD@`"):
        Broker(guarded.url).check()
    wrong = guarded.url.replace("//", "//:not-s3cret@")
    done = cli("worker", "--lake", cluster.lake, "--broker", wrong, expect=1)
    [message] = done.stderr.splitlines()
    assert "refuses this password" in message
    assert "s3cret" not in message


def test_worker_can_start_before_redis_and_is_no_longer_listed_when_stopped(cluster):
    cluster.redis.kill()
    worker = cluster.plymill("worker", "--jobs", 3, env={"PLYMILL_HEARTBEAT_SECONDS": "10"})
    with socket.create_server(("127.0.0.1", cluster.redis.port)) as placeholder:
        placeholder.accept()[0].close()  # the worker's first try has failed
    cluster.redis.start()
    [presence] = wait_until(lambda: live_workers(cluster.url), "its presence")
    assert (presence.slots, presence.lake, presence.reads_dumps) == (3, str(cluster.lake), False)
    assert presence.engines[0].name.startswith("Stockfish")
    worker.process.terminate()
    assert worker.wait() == 0
    assert live_workers(cluster.url) == []


def test_run_over_tls_with_a_password_keeps_the_secret(cluster, clean_rows):
    certificate, key, port = cluster.folder / "cert.pem", cluster.folder / "key.pem", free_port()
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=redis -days 1 -addext"
    names = ["subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    cluster.another_redis(
        *("--port", 0, "--tls-port", port, "--tls-auth-clients", "no", "--requirepass", PASSWORD),
        *("--tls-cert-file", certificate, "--tls-key-file", key),
    )
    untrusted = f"rediss://:{IN_URL}@127.0.0.1:{port}/2"
    with pytest.raises(PlymillError, match="cannot be verified"):
        Broker(untrusted).check()
    other_name = f"{untrusted.replace('127.0.0.1', 'localhost')}?ssl_ca_certs={certificate}"
    for url in (untrusted, other_name):
        with pytest.raises(kombu.exceptions.OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
            App(Broker(url)).connection_for_read().ensure_connection(max_retries=0)
    cluster.url = f"{untrusted}?ssl_ca_certs={certificate}"
    worker = cluster.worker()
    run = grade(cluster)
    assert_undisturbed(run, cluster.lake, clean_rows)
    assert "s3cret" not in worker.log + run.log + run.output
    assert not any(b"s3cret" in f.read_bytes() for f in cluster.lake.rglob("*") if f.is_file())


def test_messages_carry_a_reference_and_can_ask_for_nothing_else(cluster, healthy, clean_rows):
    client = cluster.redis.client
    run = grade(cluster)
    queue, (genuine, *_) = cluster.queued()
    message = json.loads(genuine)
    assert message["content-type"] == "application/json"
    names, keywords, _ = json.loads(base64.b64decode(message["body"]))
    assert (len(names), keywords, "".join(names).isalnum()) == (2, {}, True)

    def forged(body, **changes):
        encoded = base64.b64encode(json.dumps(body).encode()).decode()
        headers = message["headers"] | {"id": secrets.token_hex(4)} | changes.pop("headers", {})
        return json.dumps(message | {"body": encoded, "headers": headers} | changes)

    task, absent = message["headers"]["task"], [names[0], "fff"]
    follower = {"task": task, "args": absent, "kwargs": {}, "options": {"queue": "side-effect"}}
    follower["immutable"] = True
    client.rpush(
        queue,
        forged([["../../elsewhere", "1"], {}, {}]),
        forged([[follower, [[]], 1], {}, {}], headers={"task": "celery.chunks"}),
        forged([names, {}, {}], **{"content-type": "application/x-python-serialize"}),
        forged([absent, {}, {"callbacks": [follower]}]),
        forged([absent, {}, {"chain": [follower]}]),
        forged([absent, {}, {"errbacks": [follower]}]),
        forged({"task": task, "id": "1", "args": absent, "callbacks": [follower]}),
        *("not JSON", "{}", "[]"),
    )
    healthy.worker(cluster)
    assert_undisturbed(run, cluster.lake, clean_rows)
    assert_searched_once(healthy)
    assert cluster.redis.queues() == {}
    assert [key for key in client.scan_iter() if not key.startswith(b"plymill:")] == []

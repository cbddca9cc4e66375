"""The Compose file and the systemd units, checked by their own tools and run as processes."""

import configparser
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from plymill.nightly.night import RESTART_WINDOW
from plymill.pipeline.lake.nights import EXIT_CODES
from tests.harness.loopback import rows_of

ROOT = Path(__file__).parents[2]
COMPOSE = ROOT / "docker-compose.yml"
UNITS = ROOT / "ops" / "systemd"
PASSWORD = "0123abcd4567"
GAME = '[White "Legal"]\n\n1. e4 e5 2. Nf3 d6 3. Bc4 Bg4 4. Nc3 g6 5. Nxe5 Bxd1 6. Bxf7+ 1-0\n'


@pytest.fixture
def relocate(tmp_path):
    """Lay out a host's folders under `tmp_path`, and give the function that points there."""

    def relocate(text):
        text = text.replace("/opt/plymill/.venv/bin", str(Path(sys.executable).parent))
        return re.sub(r"/(var/lib/plymill|etc/plymill|srv/dumps)", rf"{tmp_path}/\1", text)

    for folder in ("/var/lib/plymill", "/etc/plymill", "/srv/dumps"):
        Path(relocate(folder)).mkdir(parents=True)
    night = relocate((ROOT / "ops" / "nightly.toml").read_text())
    Path(relocate("/etc/plymill/nightly.toml")).write_text(f"settle_seconds = 0\n{night}")
    Path(relocate("/srv/dumps/legal.pgn")).write_text(GAME)
    return relocate


def services():
    def value(found):
        return PASSWORD if found["name"] == "REDIS_PASSWORD" else found["default"]

    variable = r"\$\{(?P<name>\w+):[-?](?P<default>[^}]*)\}"
    return yaml.safe_load(re.sub(variable, value, COMPOSE.read_text()))["services"]


def assert_one_good_night(worker, nightly, relocate):
    assert nightly.wait() == 0, nightly.log
    assert rows_of(relocate("/var/lib/plymill/lake"))["plies"].num_rows == 11
    assert json.loads(Path(relocate("/var/lib/plymill/last-night.json")).read_text())["graded"] == 1
    worker.process.terminate()
    assert worker.wait() == 0
    assert worker.log
    assert all(json.loads(line)["message"] for line in worker.log.splitlines())
    assert PASSWORD not in worker.log + nightly.log + nightly.output


@pytest.fixture
def compose():
    """Docker's client can be there without its Compose plugin."""
    for program in (["docker-compose"], ["docker", "compose"]):
        if shutil.which(program[0]):
            help_page = subprocess.run([*program, "--help"], capture_output=True, text=True)
            if "--profile" in help_page.stdout:
                return program
    pytest.skip("Docker Compose is not installed")


def test_compose_accepts_the_file_only_with_a_password(compose, tmp_path):
    shutil.copy(COMPOSE, tmp_path)

    def config(settings):
        (tmp_path / ".env").write_text(settings)
        command = [*compose, "--profile", "nightly", "config"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    accepted = config(f"REDIS_PASSWORD={PASSWORD}\nAWS_DEFAULT_REGION=eu-north-1\n")
    assert accepted.returncode == 0, accepted.stderr
    environment = yaml.safe_load(accepted.stdout)["services"]["nightly"]["environment"]
    assert environment["PLYMILL_BROKER"] == f"redis://:{PASSWORD}@redis:6379/0"
    assert environment["AWS_DEFAULT_REGION"] == "eu-north-1"
    refused = config("")
    assert refused.returncode != 0
    assert "put REDIS_PASSWORD in .env" in refused.stderr


def test_compose_publishes_only_flower_on_loopback_and_the_image_is_not_root():
    others = services()
    flower = others.pop("flower")
    assert (flower["ports"], flower["profiles"]) == (["127.0.0.1:5555:5555"], ["flower"])
    assert not any({"ports", "network_mode"} & service.keys() for service in others.values())
    assert re.findall(r"^USER (.*)", (ROOT / "ops" / "Dockerfile").read_text(), re.M) == ["10001"]


def test_compose_services_grade_a_dropped_file_as_processes(cluster, relocate):
    program, *flags = services()["redis"]["command"]
    assert program == "redis-server"
    redis = cluster.another_redis(*flags)
    [_, check] = services()["redis"]["healthcheck"]["test"]
    check = check.replace("redis-cli", f"redis-cli -h 127.0.0.1 -p {redis.port}")
    for environment, code in (({}, 1), (services()["redis"]["environment"], 0)):
        assert subprocess.run(check, shell=True, env=os.environ | environment).returncode == code

    def start(name):
        text = relocate(json.dumps(services()[name]))
        service = json.loads(text.replace("@redis:6379", f"@127.0.0.1:{redis.port}"))
        return cluster.plymill(*service["command"], env=service["environment"])

    assert_one_good_night(start("worker"), start("nightly"), relocate)


def test_systemd_accepts_the_units(tmp_path, relocate):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd-analyze is not on PATH")
    copies = [tmp_path / unit.name for unit in UNITS.glob("plymill-*")]
    for copy in copies:
        copy.write_text(relocate((UNITS / copy.name).read_text()))
    verdict = subprocess.run(["systemd-analyze", "verify", *copies], capture_output=True, text=True)
    assert (len(copies), verdict.returncode) == (3, 0), verdict.stderr
    assert "plymill" not in verdict.stderr  # a misspelt key is only a warning


def test_systemd_units_grade_a_dropped_file_as_processes(cluster, relocate):
    redis = cluster.another_redis("--requirepass", PASSWORD)
    text = relocate((UNITS / "plymill.env").read_text())
    text = text.replace("PASSWORD@localhost:6379", f"{PASSWORD}@127.0.0.1:{redis.port}")
    environment = dict(re.findall(r"^(\w+)=(.*)", text, re.M))

    def start(name):
        unit = configparser.ConfigParser()
        unit.read_string(relocate((UNITS / f"plymill-{name}.service").read_text()))
        service = unit["Service"]
        command = shlex.split(service["ExecStart"])
        return cluster.start(command, environment, cwd=service["WorkingDirectory"])

    assert_one_good_night(start("worker"), start("nightly"), relocate)


def unit_of(name):
    unit = configparser.ConfigParser()
    unit.read(UNITS / f"plymill-{name}.service")
    return unit


def test_a_night_that_is_stopped_does_not_fail_its_unit(cluster, relocate):
    place = ("--lake", cluster.lake, "--broker", cluster.url)
    night = cluster.plymill("nightly", relocate("/etc/plymill/nightly.toml"), *place)
    night.await_log("No worker is serving")
    night.process.terminate()
    good_codes = unit_of("nightly")["Service"]["SuccessExitStatus"].split()
    assert str(night.wait()) in good_codes
    assert "Night stopped." in night.output
    assert str(EXIT_CODES["failed"]) not in good_codes


@pytest.mark.parametrize("flag", ["--dump-root", "--engine"])
def test_a_worker_whose_mount_is_missing_is_started_again(cluster, flag):
    worker = cluster.plymill("worker", flag, cluster.folder / "not-mounted")
    assert worker.wait() == 1
    assert "not-mounted" in worker.log
    service = unit_of("worker")["Service"]
    assert service["Restart"] == "always"
    assert "RestartPreventExitStatus" not in service


def test_starts_by_hand_cannot_lock_the_timer_out():
    # systemd counts every start against a unit's limit, whoever asked for it.
    unit = unit_of("nightly")
    assert unit["Unit"]["StartLimitIntervalSec"] == "0"
    # With no limit, it is the deadline that ends a night which is killed again and again.
    assert int(unit["Service"]["RestartSec"]) < RESTART_WINDOW.total_seconds()
    assert "deadline" in tomllib.loads((ROOT / "ops" / "nightly.toml").read_text())


@pytest.mark.parametrize("platform", ["x86_64-apple-darwin", "aarch64-apple-darwin"])
def test_the_locked_packages_have_builds_for_macs(platform, tmp_path):
    uv = shutil.which("uv", path=f"{os.environ['PATH']}{os.pathsep}{ROOT / '.tools' / 'bin'}")
    if not uv:
        pytest.skip("uv is not on PATH; `make test` installs it")
    command = [uv, "sync", "--frozen", "--offline", "--dry-run", "--all-extras"]
    command += ["--python", sys.executable, "--python-platform", platform]
    if platform.startswith("x86_64") and sys.version_info >= (3, 14):
        command += ["--no-extra", "maia"]  # ops/setup.sh asks for an older Python there
    settings = {"MACOSX_DEPLOYMENT_TARGET": "14.0", "UV_PROJECT_ENVIRONMENT": str(tmp_path / "env")}
    plan = subprocess.run(command, cwd=ROOT, env=os.environ | settings, capture_output=True)
    assert plan.returncode == 0, plan.stderr


@pytest.mark.parametrize(
    ("pip_settings", "variables", "trusted"),
    [
        ("", {}, ""),
        ("global.cert='pip.pem'", {}, "pip.pem"),
        ("", {"REQUESTS_CA_BUNDLE": "own.pem"}, "own.pem"),
        ("global.cert='pip.pem'", {"SSL_CERT_FILE": "own.pem"}, "own.pem"),
    ],
)
def test_setup_gives_uv_the_certificates_of_apt_and_pip(tmp_path, pip_settings, variables, trusted):
    programs = {"uv": 'echo "$UV_SYSTEM_CERTS $SSL_CERT_FILE"', "pip": f'echo "{pip_settings}"'}
    for name, script in (programs | {"pip.pem": "", "own.pem": ""}).items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "ops").mkdir()
    setup = shutil.copy(ROOT / "ops" / "setup.sh", tmp_path / "ops")
    host = {"PATH": f"{tmp_path}:{os.defpath}", "HOME": str(tmp_path), "PYTHON": sys.executable}
    environment = host | {"PLYMILL_ENGINE": "unused"} | variables
    done = subprocess.run([setup, "demo"], env=environment, capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == f"1 {trusted}", done.stderr

import contextlib
import functools
import gzip
import hashlib
import http.server
import importlib.util
import json
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plymill import PlymillError
from plymill.workers.maia import weights
from plymill.workers.maia.download import download_weights
from plymill.workers.maia.weightfile import parse_weights
from plymill.workers.maia.weights import find_weights, load_model
from tests.maia.networks import MODELS, file_of, random_network, write_weights

GOOD = file_of(random_network(0))


@contextlib.contextmanager
def serving(folder):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Small networks that pass for the official ones."""
    folder = write_weights(tmp_path / "mirror")
    for model in MODELS:
        content = (folder / f"maia-{model}.pb.gz").read_bytes()
        monkeypatch.setitem(weights.OFFICIAL, model, hashlib.sha256(content).hexdigest())
    return folder


def test_the_command_fetches_the_official_files_to_where_maia_looks(
    cli, test_data, tmp_path, monkeypatch, caplog
):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with serving(test_data / "maia") as url:
        assert len(json.loads(cli("weights", "--source", url, "--json").stdout)["downloaded"]) == 9
    published = map(str.split, (test_data / "maia" / "SHA256SUMS").read_text().splitlines())
    assert find_weights(None).hashes == {name: sha256 for sha256, name in published}
    assert not caplog.text


def test_a_second_download_fetches_only_what_is_damaged(mirror, tmp_path):
    folder = tmp_path / "new" / "folder"
    with serving(mirror) as url:
        download_weights(folder, url)
        (folder / "maia-1300.pb.gz").write_bytes(b"")
        assert download_weights(folder, url + "/").downloaded == ("maia-1300.pb.gz",)
    assert find_weights(folder).hashes == find_weights(mirror).hashes


def test_a_download_keeps_a_network_of_the_users_own(mirror, tmp_path):
    (tmp_path / "maia-1100.pb.gz").write_bytes(own := file_of(random_network(99)))
    with serving(mirror) as url, pytest.raises(PlymillError, match="not replaced"):
        download_weights(tmp_path, url)
    assert (tmp_path / "maia-1100.pb.gz").read_bytes() == own


def test_a_download_with_another_hash_is_not_kept(cli, tmp_path):
    with serving(write_weights(tmp_path / "mirror")) as url:
        done = cli("weights", "--source", url, "--maia-weights", tmp_path / "got", expect=1)
    assert "maia-1100.pb.gz is not the official file" in done.stderr
    assert not list(tmp_path.glob("got/*"))


def test_a_file_that_the_server_lacks_is_named_and_the_others_stay(mirror, tmp_path):
    (mirror / "maia-1200.pb.gz").unlink()
    with serving(mirror) as url, pytest.raises(PlymillError, match=r"maia-1200.*404"):
        download_weights(tmp_path / "got", url)
    assert [file.name for file in (tmp_path / "got").iterdir()] == ["maia-1100.pb.gz"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "lacks maia-1700.pb.gz"),
        (b"", "not a Maia-1 network"),
        (b"<html>Not found</html>", "not a whole gzip"),
        (GOOD[:-9], "not a whole gzip"),
        (GOOD[:900] + b"?" + GOOD[901:], "not a whole gzip"),
        (gzip.compress(gzip.decompress(GOOD)[:-9]), "not a Maia-1 network"),
        (file_of(random_network(0), architecture=(1, 2, 6, 3, 2)), "not a Maia-1 network"),
        (gzip.compress(bytes(17 * 2**20), 1), "far larger"),
    ],
    ids=range(8),
)
def test_a_missing_or_damaged_file_is_named_with_the_cure(mirror, content, cause):
    file = mirror / "maia-1700.pb.gz"
    file.unlink() if content is None else file.write_bytes(content)
    with pytest.raises(PlymillError, match=f"{cause}.*plymill weights") as raised:
        find_weights(mirror)
    assert "maia-1700" in str(raised.value)


@settings(max_examples=60)
@given(st.integers(0, 60), st.binary(max_size=3))
def test_a_garbled_message_is_read_or_refused_and_nothing_else(at, junk):
    message = gzip.decompress(GOOD)
    try:
        parsed = parse_weights(gzip.compress(message[:at] + junk + message[at + 1 :], 1))
    except ValueError as error:
        assert str(error) == "it is not a Maia-1 network"
    else:
        assert parsed.logits.kernel.shape == (80, 8, 3, 3)


def test_other_weights_are_used_with_a_warning(tmp_path, caplog):
    assert len(find_weights(write_weights(tmp_path)).hashes) == 9
    assert "not the official Maia files" in caplog.text


def test_a_file_that_changes_during_a_run_is_refused(mirror):
    hashes = find_weights(mirror).hashes
    write_weights(mirror, seed=1)
    with pytest.raises(PlymillError, match="not the file that this work began with"):
        load_model(mirror / "maia-1500.pb.gz", hashes["maia-1500.pb.gz"])


def test_without_the_extra_the_message_names_it(mirror, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(PlymillError, match=r"pip install '\.\[maia\]'"):
        find_weights(mirror)

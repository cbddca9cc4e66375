"""SeaweedFS, a real S3 store with conditional writes, inside the chaos script's own network."""

import json
import os
from pathlib import Path

import botocore.exceptions

from plymill.pipeline.lake.s3 import s3_client
from tests.harness.loopback import Background, wait_until
from tests.harness.network import STORE_ADDRESS

_PORT = 8333
_KEY = "chaos"
# SeaweedFS also listens on socket files with fixed names in /tmp, so it gets a /tmp of its own.
# That may hide the program and the working folder, so both are opened first.
_WITH_OWN_TMP = """
set -e
exec 3<"$0"
mount -t tmpfs tmpfs /tmp
mkdir /tmp/store
mount --no-canonicalize --bind . /tmp/store
exec /proc/self/fd/3 "$@"
"""


class SeaweedStore:
    """Has one empty bucket, `chess`, and points this process's AWS variables at it."""

    def __init__(self, program: str, folder: Path) -> None:
        folder.mkdir()
        login = {"accessKey": _KEY, "secretKey": _KEY}
        user = {"name": _KEY, "credentials": [login], "actions": ["Admin"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            del os.environ[name]
        flags = {
            "dir": "/tmp/store",
            "ip": STORE_ADDRESS,
            "ip.bind": STORE_ADDRESS,
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 32,
            "s3": "true",
            "s3.port": _PORT,
            "s3.config": "/tmp/store/s3.json",
        }
        command = ["unshare", "--mount", "sh", "-c", _WITH_OWN_TMP, program, "server"]
        command += [f"-{name}={value}" for name, value in flags.items()]
        os.environ.update(
            AWS_ENDPOINT_URL=f"http://{STORE_ADDRESS}:{_PORT}",
            AWS_ACCESS_KEY_ID=_KEY,
            AWS_SECRET_ACCESS_KEY=_KEY,
            AWS_DEFAULT_REGION="us-east-1",
            AWS_EC2_METADATA_DISABLED="true",
        )
        self._client = s3_client()
        self._server = Background(command, folder / "weed", cwd=folder)
        try:
            wait_until(self._has_bucket, "SeaweedFS to start")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._server.kill()

    def _has_bucket(self) -> bool:
        if self._server.exit_code is not None:
            raise RuntimeError(f"SeaweedFS did not start:\n{self._server.log}")
        try:
            self._client.create_bucket(Bucket="chess")
        except (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
            return False
        return True

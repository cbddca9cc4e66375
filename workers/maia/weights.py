"""A folder of the nine Maia-1 weight files: finding it, and checking it before any work."""

import hashlib
import importlib.util
import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from plymill.base.errors import PlymillError
from plymill.base.userpath import data_folder, user_path
from plymill.schemas.analysis import digest
from plymill.workers.maia.weightfile import MAX_BYTES, PolicyWeights, parse_weights

# The SHA-256 of each file that CSSLab/maia-chess publishes, by the rating that it plays like.
OFFICIAL = {
    1100: "e1cf1cd0c96b8a4fa6a275f4b9fd54ed1ffebf9fe44641b9fceded310e9619c4",
    1200: "ead4ba953f233ae732999ebc1e2b675378148527ebcfad2f0acbc5e4c224d98e",
    1300: "36195f87bf4761834baa0bf87472b18509a7261a9d7d6f1a8443261369a733f2",
    1400: "d5353ea6766356dad2d28920c6692f37a5f30963767f1a3105d33b4d0af011e8",
    1500: "35ab6f20421d59e1df3b17c5a5016947af4c6761368ef84044a9a9c7619a9a00",
    1600: "d2c9e5948581acf4b9fc0b1e720c5dc0fe64ce80cfc4a239d3f8a42e1176c876",
    1700: "d277eacd792d340a30abb464dc65127254e65cac57abca17facc469889b96478",
    1800: "0031ad7c4256b1fd09fbebd28418d644d68b26cd2a45df4967ccf5c7ec9c4965",
    1900: "e2f565f42d7cd9f122557e6dc4eb84e5bbaedceda1d404dc485d3611c7c97a12",
}
UNRATED_MODEL = 1500

log = logging.getLogger(__name__)


def file_name(model: int) -> str:
    return f"maia-{model}.pb.gz"


def nearest_model(rating: int | None) -> int:
    """A rating halfway between two models takes the lower."""
    if rating is None:
        return UNRATED_MODEL
    return min(OFFICIAL, key=lambda model: abs(model - rating))


def weights_folder(given: str | os.PathLike[str] | None) -> Path:
    return user_path(given).absolute() if given else data_folder() / "maia"


@dataclass(frozen=True)
class WeightSet:
    folder: Path
    hashes: Mapping[str, str]  # SHA-256 by file name

    @property
    def digest(self) -> str:
        return digest(self.hashes, 12)


def find_weights(given: str | os.PathLike[str] | None) -> WeightSet:
    """The weights in `given`, else those that `plymill weights` has fetched. All are checked."""
    if not all(map(importlib.util.find_spec, ("onnx", "onnxruntime"))):
        raise PlymillError(
            "Maia needs onnx and onnxruntime. In plymill's folder run `pip install '.[maia]'`, "
            "or use --lines, which needs neither."
        )
    folder = weights_folder(given)
    if folder.is_file():
        raise PlymillError(f"{folder} is a file. Give --maia-weights the folder with all nine.")
    missing = [name for name in map(file_name, OFFICIAL) if not (folder / name).is_file()]
    if missing:
        lacks = "the Maia weights" if len(missing) == len(OFFICIAL) else ", ".join(missing)
        raise PlymillError(
            f"{folder} lacks {lacks}. Download them with `plymill weights`, "
            "or name their folder with --maia-weights."
        )
    hashes = {name: _read(folder / name)[1] for name in map(file_name, OFFICIAL)}
    if others := [file_name(m) for m in OFFICIAL if hashes[file_name(m)] != OFFICIAL[m]]:
        log.warning("In %s, these are not the official Maia files: %s.", folder, ", ".join(others))
    return WeightSet(folder, hashes)


def load_model(file: Path, sha256: str) -> PolicyWeights:
    weights, found = _read(file)
    if found != sha256:
        raise PlymillError(
            f"{file} is not the file that this work began with. "
            "Give every host the same --maia-weights."
        )
    return weights


def _read(file: Path) -> tuple[PolicyWeights, str]:
    with file.open("rb") as stream:
        content = stream.read(MAX_BYTES)
    try:
        return parse_weights(content), hashlib.sha256(content).hexdigest()
    except ValueError as error:
        raise PlymillError(
            f"The Maia weights {file} are damaged: {error}. "
            "Remove that file, and download it again with `plymill weights`."
        ) from error

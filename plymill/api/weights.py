"""`plymill weights`."""

from plymill.workers.maia.download import SOURCE, Fetched, download_weights
from plymill.workers.maia.weights import weights_folder


def fetch_weights(folder: str | None, source: str | None) -> Fetched:
    return download_weights(weights_folder(folder), SOURCE if source is None else source)

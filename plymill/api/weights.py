"""`plymill weights`."""

from plymill.api.keywords import read_options, takes
from plymill.schemas.host_options import (
    WeightsOptions,
)
from plymill.workers.maia.download import SOURCE, Fetched, download_weights
from plymill.workers.maia.weights import weights_folder


@takes(WeightsOptions)
def fetch_weights(**keywords: object) -> Fetched:
    """Download the files of Maia's weights that are missing or damaged."""
    options = read_options(WeightsOptions, keywords)
    folder = weights_folder(options.execution.maia_weights)
    return download_weights(folder, SOURCE if options.source is None else options.source)

"""`plymill aliases`."""

import pyarrow as pa

from plymill.api.keywords import read_options, takes
from plymill.pipeline.lake.aliases import read_aliases
from plymill.pipeline.lake.lake import Lake
from plymill.pipeline.lake.store import Location
from plymill.pipeline.maintenance.alias_draft import draft_aliases
from plymill.schemas.query_options import AliasOptions


@takes(AliasOptions)
def alias_draft(lake: Location, **keywords: object) -> pa.Table:
    """Return a draft of the file of aliases, as `plymill aliases` writes it."""
    options = read_options(AliasOptions, keywords)
    return draft_aliases(Lake.open(lake), read_aliases(options.aliases))

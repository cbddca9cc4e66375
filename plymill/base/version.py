"""The version of this release, which is written only in pyproject.toml."""

import importlib.metadata

VERSION = importlib.metadata.version("plymill")

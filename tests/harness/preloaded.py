"""What the fork server of `commands.py` imports."""

import importlib

from plymill.workers.host import limit_library_resources

limit_library_resources()
for name in ("grading", "session", "statistics", "estimates", "players", "review", "exporting"):
    importlib.import_module(f"plymill.api.{name}")
importlib.import_module("plymill.cli.main")

"""The options of the commands that set up a host, or run on it without an operator."""

from typing import Annotated

import msgspec

from plymill.base.errors import UsageError
from plymill.schemas.grade_options import ExecutionOptions
from plymill.schemas.option import Option, Shared


class InstallOptions(msgspec.Struct, frozen=True):
    """The options of `plymill engine install`."""

    folder: Annotated[
        str | None,
        Option(
            "Where to put it. Default: PLYMILL_ENGINE_DIR, else ~/.local/share/plymill/engines.",
            "DIR",
            flag="--dir",
        ),
    ] = None
    given: Annotated[
        str | None,
        Option(
            "Install this instead: a program, or a tar archive of one or of Stockfish's source.",
            "FILE|URL",
            flag="--from",
        ),
    ] = None
    mirror: Annotated[
        str | None, Option("Download from this mirror of the official release.", "URL")
    ] = None
    portable: Annotated[
        bool, Option("Also install builds for older CPUs, for example in a container image.")
    ] = False

    def __post_init__(self) -> None:
        if self.given and (self.mirror or self.portable):
            raise UsageError(
                "--from names one engine, so it goes with neither --mirror nor --portable."
            )


_WEIGHTS_FOLDER = "Where to put them. Default: ~/.local/share/plymill/maia, where --maia looks."


class WeightsOptions(msgspec.Struct, frozen=True):
    """The options of `plymill weights`."""

    execution: Annotated[
        ExecutionOptions, Shared(only=("maia_weights",), help={"maia_weights": _WEIGHTS_FOLDER})
    ] = ExecutionOptions()
    source: Annotated[str | None, Option("A mirror of the official folder of files.", "URL")] = None


class WorkerOptions(msgspec.Struct, frozen=True):
    """The options of `plymill worker`, other than its broker."""

    execution: Annotated[ExecutionOptions, Shared(only=("engine", "jobs", "maia_weights"))] = (
        ExecutionOptions()
    )
    dump_root: Annotated[
        str | None,
        Option(
            "Where this host has the dumps. With it, the worker also helps to scan them.",
            "DIR",
            is_setting=True,
        ),
    ] = None
    exit_when_idle: Annotated[
        int | None,
        Option(
            "Exit once there has been no run for this worker for that long. Default: never.",
            "SECONDS",
            minimum=1,
        ),
    ] = None


class NightlyOptions(msgspec.Struct, frozen=True):
    """The flags of `plymill nightly` that are added to its file's keys, or override them."""

    execution: Annotated[ExecutionOptions, Shared(without=("shard_games",))] = ExecutionOptions()
    deadline: Annotated[
        str | None, Option("A local time like 06:30, or a span like 8h.", "WHEN", is_setting=True)
    ] = None
    confirm_keep: Annotated[
        bool, Option("Let `keep` delete a large share of the games this once.")
    ] = False

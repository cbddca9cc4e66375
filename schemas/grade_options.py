"""The options of `grade` other than its filters and sample, which are in `selection.py`.

They are kept apart from the classes in `workers/` that act on them, so that `--help` does not have
to load those.
"""

from typing import Annotated, Literal

import msgspec

from plymill.base.checking import Positive
from plymill.base.errors import UsageError
from plymill.base.retry import RUN_PATIENCE_SECONDS
from plymill.schemas.option import Option, options_of
from plymill.schemas.selection import Selection

Seconds = Annotated[float, msgspec.Meta(ge=0)]

TOP_MOVES_NODES = 7_000  # measured by ops/benchmarks/top_moves.py
# With fewer nodes, an engine may stop before it has looked at every move.
_FEWEST_NODES, _MOST_NODES = 500, 10**12
_MOST_LEGAL_MOVES = 218  # in any position of chess


class AnalysisOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One way to get evals, the name of an analysis that must not change, or both if they agree."""

    preset: Annotated[
        str | None,
        Option(
            "How much to search: bulk for means over many games, fine for single games, standard "
            "for single moves. Default: standard.",
            choices=("bulk", "fine", "standard", "deep"),
            is_setting=True,
        ),
    ] = None
    nodes: Annotated[
        Positive | None,
        Option("Instead of a preset, N nodes on every position.", minimum=1, is_setting=True),
    ] = None
    depth: Annotated[
        Positive | None,
        Option("Instead of a preset, depth D on every position.", "D", minimum=1, is_setting=True),
    ] = None
    model: Annotated[
        str | None,
        Option("A model from `plymill tune`, in place of the shipped one.", "FILE", is_path=True),
    ] = None
    evals: Annotated[
        Literal["engine", "embedded"] | None,
        Option(
            "With `embedded`, use the dump's own [%eval] comments and no engine.", is_setting=True
        ),
    ] = None
    analysis: Annotated[
        str | None,
        Option(
            "Continue this analysis, or fail if that is not possible. A bundle's "
            "analyses/NAME.json repeats one in another lake.",
            "NAME",
            refuses_repeats=True,
        ),
    ] = None


class LayerOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The layers to add to the graded games."""

    causes: Annotated[
        bool, Option("Also find why each error was wrong, such as a fork or a missed mate.")
    ] = False
    lines: Annotated[bool, Option("Also search each error more deeply, in three lines.")] = False
    maia: Annotated[
        bool, Option("As --lines, and also ask Maia how easy the best move is to find.")
    ] = False
    positions: Annotated[bool, Option("Also store each position's board and hash.")] = False
    top_moves: Annotated[
        Annotated[int, msgspec.Meta(ge=1, le=_MOST_LEGAL_MOVES)] | None,
        Option("Also rank the engine's first K moves in every position.", "K", minimum=1),
    ] = None
    top_moves_nodes: Annotated[
        Annotated[int, msgspec.Meta(ge=_FEWEST_NODES, le=_MOST_NODES)] | None,
        Option(
            "With --top-moves: N nodes for the first move, and 40% of that for each other. "
            f"Default: {TOP_MOVES_NODES:,}.",
            minimum=_FEWEST_NODES,
        ),
    ] = None

    def __post_init__(self) -> None:
        if self.top_moves_nodes and not self.top_moves:
            raise UsageError("--top-moves-nodes needs the number of moves. Add --top-moves K.")


class LayerGamesOptions(msgspec.Struct, frozen=True):
    """Which graded games get the layers when there is no dump. Filters and samples also apply."""

    run: Annotated[
        tuple[str, ...], Option("With no DUMP: add layers only to the games of this run.", "ID")
    ] = ()
    where: Annotated[
        str | None,
        Option(
            "With no DUMP: add layers only to games that meet this condition on the view `games`.",
            "SQL",
            refuses_repeats=True,
        ),
    ] = None


class RunOptions(msgspec.Struct, frozen=True):
    """Where one call of `grade` takes its games from, and when it stops."""

    budget: Annotated[
        str | None, Option("Grade in random order for a time such as 8h, or until 06:30.", "TIME")
    ] = None
    from_run: Annotated[
        tuple[str, ...], Option("Grade the games of this run instead of dumps.", "RUN")
    ] = ()
    checksum: Annotated[
        str | None, Option("Check the dumps against a digest or a sha256sums.txt.", "SHA256|FILE")
    ] = None
    aliases: Annotated[
        str | None,
        Option("A CSV file of spellings, which --player then also takes.", "FILE", is_path=True),
    ] = None
    rescan: Annotated[
        bool, Option("Read the dumps again from the start, for example after a repair.")
    ] = False


class ExecutionOptions(msgspec.Struct, frozen=True):
    """Settings that change where and how fast the work runs, but never its results."""

    engine: Annotated[
        str | None,
        Option(
            "Stockfish's executable. Default: see `plymill engine list`.",
            "PATH",
            is_path=True,
            is_setting=True,
        ),
    ] = None
    jobs: Annotated[
        Positive | None, Option("Processes. Default: one per core.", minimum=1, is_setting=True)
    ] = None
    broker: Annotated[
        str | None, Option("Redis, as redis://host:6379/0 or rediss://...", "URL", is_setting=True)
    ] = None
    shard_games: Annotated[
        Positive | None,
        Option("Games in a task. Default: about 30 s of work.", minimum=1, is_setting=True),
    ] = None
    patience: Annotated[
        Seconds,
        Option(
            "How long to wait for a worker, Redis, S3 or a web server. "
            f"Default: {RUN_PATIENCE_SECONDS:g}.",
            "SECONDS",
            minimum=0,
            is_setting=True,
        ),
    ] = RUN_PATIENCE_SECONDS
    maia_weights: Annotated[
        str | None,
        Option(
            "The folder of Maia's weights. Default: where `plymill weights` puts them.",
            "DIR",
            is_path=True,
            is_setting=True,
        ),
    ] = None


class GradeOptions(msgspec.Struct, frozen=True):
    """All options of `grade`, in the order of its `--help`."""

    search: AnalysisOptions
    layers: LayerOptions
    layer_games: LayerGamesOptions
    selection: Selection
    running: RunOptions
    execution: ExecutionOptions


GRADE_OPTIONS = options_of(GradeOptions)

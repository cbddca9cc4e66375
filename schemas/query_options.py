"""The options that the queries and studies share. A question's own are in its folder."""

from typing import Annotated

import msgspec

from plymill.schemas.option import Option, Shared
from plymill.schemas.selection import Filters

# DuckDB's share in a study, which keeps the whole process under 2 GB.
MEMORY_LIMIT = "1GB"

MethodFiles = Annotated[
    tuple[str, ...],
    Option(
        "A TOML file that describes a grading method of your own.",
        "FILE",
        flag="--method-file",
        is_path=True,
        is_setting=True,
        is_announced=True,
    ),
]
MethodName = Annotated[
    str | None,
    Option("A grading method, or skill. Default: the last --method-file's, else lichess.", "NAME"),
]
Aliases = Annotated[
    str | None,
    Option(
        "A CSV file that joins spellings of one player. `plymill aliases` writes a draft.",
        "FILE",
        is_path=True,
        is_setting=True,
        is_announced=True,
    ),
]
# Like the filters, it cannot be a setting: a forgotten one would silently skew a result.
RunIds = Annotated[tuple[str, ...], Option("Only the games that this run selected.", "ID")]
Where = Annotated[
    str | None,
    Option("Only games that meet this condition on the view `games`.", "SQL", refuses_repeats=True),
]
Weighted = Annotated[
    bool,
    Option(
        "Weight each game by 1 / its chance of being sampled. Default: weighted.",
        opposite="--unweighted",
    ),
]
Seed = Annotated[int, Option("Seed of every random split and draw. Default: 0.")]


class ScopeOptions(msgspec.Struct, frozen=True):
    """What a connection sees of a lake, and the user's files that add to its views."""

    analysis: Annotated[
        tuple[str, ...],
        Option(
            "An analysis, by any unique part of its name.",
            "NAME",
            is_setting=True,
            is_positional=True,
        ),
    ] = ()
    run: RunIds = ()
    method_files: MethodFiles = ()
    book: Annotated[
        str | None,
        Option(
            "Another opening book: a Polyglot file, a TSV of opening lines, or a folder of those.",
            is_path=True,
            is_setting=True,
            is_announced=True,
        ),
    ] = None
    openings: Annotated[
        str | None,
        Option(
            "Names for games without an Opening tag: a TSV with `name` and `pgn`, or a folder.",
            is_path=True,
            is_setting=True,
            is_announced=True,
        ),
    ] = None
    aliases: Aliases = None
    metrics: Annotated[
        tuple[str, ...],
        Option(
            "Another score for each side of a game: NAME=EXPRESSION with an aggregate over its "
            "rows of `moves`, a TOML file, or a name from `plymill metrics list`.",
            "METRIC",
            flag="--metric",
            is_path=True,
        ),
    ] = ()


class AliasOptions(msgspec.Struct, frozen=True):
    """The options of `plymill aliases`."""

    aliases: Annotated[
        str | None,
        Option("Your present file, whose rows the draft keeps.", "FILE", is_path=True),
    ] = None


class Resources(msgspec.Struct, frozen=True):
    """What DuckDB may use. These never change a result."""

    memory_limit: Annotated[
        str | None, Option("Such as 2GB. Default: 80% of memory.", "SIZE", is_setting=True)
    ] = None
    temp_directory: Annotated[
        str | None,
        Option(
            "The folder for data that does not fit in memory. Default: TMPDIR, else /var/tmp.",
            "DIR",
            is_path=True,
            is_setting=True,
        ),
    ] = None

    def for_study(self) -> "Resources":
        """Return these with the lower default limit of a study."""
        return msgspec.structs.replace(self, memory_limit=self.memory_limit or MEMORY_LIMIT)


_STUDY_MEMORY = f"DuckDB's memory. Beyond it, DuckDB uses the disk. Default: {MEMORY_LIMIT}."
StudyResources = Annotated[Resources, Shared(help={"memory_limit": _STUDY_MEMORY})]


class ConnectionOptions(msgspec.Struct, frozen=True):
    """The options of `plymill sql` and `plymill.connect`."""

    scope: ScopeOptions = ScopeOptions()
    resources: Resources = Resources()


class MethodOptions(msgspec.Struct, frozen=True):
    """One grading method, for a command that needs no lake."""

    method: MethodName = None
    method_files: MethodFiles = ()


def ply_games_help(default: str) -> str:
    return f"Read the single moves of at most N random games. Default: {default}."


class StudyOptions(msgspec.Struct, frozen=True):
    """Which games a study describes, and how it weights and corrects them."""

    scope: ScopeOptions = ScopeOptions()
    method: MethodName = None
    filters: Filters = Filters()
    where: Where = None
    weighted: Weighted = True
    correct_with: Annotated[
        str | None,
        Option(
            "Give the figures of this deeper analysis, which has graded a random subsample.",
            "ANALYSIS",
            refuses_repeats=True,
        ),
    ] = None
    seed: Seed = 0
    ply_games: Annotated[int | None, Option(ply_games_help("all"), minimum=1)] = None
    resources: StudyResources = Resources()


class PseudonymOptions(msgspec.Struct, frozen=True):
    """How to hide names in what is published."""

    pseudonymise: Annotated[
        bool,
        Option(
            "Replace names and game ids by a keyed hash, and drop addresses, times of day, free "
            "tags and the dumps' names. Public games can still be found by their moves.",
            other_spelling="--pseudonymize",
        ),
    ] = False
    key_file: Annotated[
        str | None,
        Option(
            "A file with a secret, to get the same pseudonyms each time. Default: a random key "
            "that is not stored.",
            "FILE",
            is_path=True,
        ),
    ] = None

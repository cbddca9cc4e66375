"""Which games of a dump a run takes: its filters and its sample."""

import datetime
from typing import Annotated, Literal

import msgspec

from plymill.schemas.option import Option

Speed = Literal["ultrabullet", "bullet", "blitz", "rapid", "classical", "correspondence"]
Variant = Literal["standard", "chess960", "from_position"]


class Filters(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Conditions that need no replay. A game that lacks what a filter asks about is left out.

    Each is evaluated twice: on a dump by `pipeline/ingest/selection/filters.py`, and on graded
    games by `pipeline/query/filters.sql`. No filter is a setting, because a forgotten setting
    would bias a study without anyone noticing.
    """

    min_rating: Annotated[int | None, Option("Both players rated N or more.")] = None
    max_rating: Annotated[
        int | None, Option("Both players rated N or less.", lower_bound="min_rating")
    ] = None
    speeds: Annotated[tuple[Speed, ...], Option("Only these speeds.", flag="--speed")] = ()
    since: Annotated[datetime.date | None, Option("From this day, month or year on.")] = None
    until: Annotated[
        datetime.date | None,
        Option("Up to and including this day, month or year.", lower_bound="since"),
    ] = None
    players: Annotated[
        tuple[str, ...],
        Option("Only this player's games, with either colour.", "NAME", flag="--player"),
    ] = ()
    rated: Annotated[
        bool | None, Option("Only rated games, or only casual games.", opposite="--casual")
    ] = None
    variants: Annotated[tuple[Variant, ...], Option("Only these variants.", flag="--variant")] = ()
    terminations: Annotated[
        tuple[str, ...],
        Option(
            "Only games with this Termination tag, such as 'time forfeit'.",
            "TEXT",
            flag="--termination",
        ),
    ] = ()
    bots: Annotated[bool | None, Option("Only games with a bot, or only games without.")] = None
    min_plies: Annotated[int | None, Option("At least N half-moves.")] = None
    max_plies: Annotated[int | None, Option("At most N half-moves.", lower_bound="min_plies")] = (
        None
    )
    has_evals: Annotated[
        bool | None,
        Option("Only games with [%eval], or only games without.", opposite="--no-evals"),
    ] = None
    # A game without clocks counts as one in which nobody did.
    berserk: Annotated[
        bool | None, Option("Only games in which a player went berserk, or in which neither did.")
    ] = None


# A game that is filtered out is counted under the first of these reasons that applies.
FILTERS_BY_REASON = {
    "speed": ("speeds",),
    "rating": ("min_rating", "max_rating"),
    "date": ("since", "until"),
    "player": ("players",),
    "rated": ("rated",),
    "variant": ("variants",),
    "termination": ("terminations",),
    "bots": ("bots",),
    "no_evals": ("has_evals",),
    "has_evals": ("has_evals",),
    "length": ("min_plies", "max_plies"),
}
# Every other filter comes after those, and its name is its reason.
FILTERS_BY_REASON |= {
    name: (name,)
    for name in Filters.__struct_fields__
    if not any(name in names for names in FILTERS_BY_REASON.values())
}


# The fields of Selection that each ask for a sample of a fixed size. A run has at most one.
FIXED_SIZE_DESIGNS = ("sample_games", "per_band", "sample_players")
ONE_STRATUM = ""  # holds all games, in a design that has no strata


class Selection(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Filters first, then the sample, then the limit."""

    filters: Filters = Filters()
    """The conditions that a game must meet."""
    sample: Annotated[float | None, Option("An unbiased sample: 0.01 is 1%.", "FRACTION")] = None
    sample_by: Annotated[
        Literal["game", "player"],
        Option("With `player`, sample players and take all of their games."),
    ] = "game"
    seed: Annotated[int, Option("Another seed gives another sample. Default: 0.")] = 0
    limit: Annotated[int | None, Option("Only the first N selected games.", minimum=1)] = None
    sample_games: Annotated[
        int | None, Option("A sample of exactly N random games.", minimum=1)
    ] = None
    per_band: Annotated[
        int | None, Option("A sample of N games of each speed and rating band.", minimum=1)
    ] = None
    sample_players: Annotated[
        int | None, Option("A sample of the games of N random players.", minimum=1)
    ] = None
    games_per_player: Annotated[
        int | None, Option("At most K games for each sampled player.", "K", minimum=1)
    ] = None
    random_order: bool = False
    """Whether the games are graded in random order, which `--budget` asks for."""
    from_runs: tuple[str, ...] = ()
    """From `--from-run`: the full ids of the runs whose games take the place of dumps."""
    # It belongs to the selection because it changes names, and so the games' ids.
    encoding: Annotated[
        str | None,
        Option("The code page of PGN files, such as cp1251. plymill does not detect it.", "NAME"),
    ] = None
    by_player_id: bool = False
    """Whether a sample by player takes people by their ids. Earlier releases took them by name."""
    by_pool: bool = False
    """Whether `--per-band` keeps rating pools apart. Earlier releases did not."""

    @property
    def fixed_size(self) -> int | None:
        """How many players the sample takes, or how many games of each stratum."""
        sizes = (getattr(self, name) for name in FIXED_SIZE_DESIGNS)
        return next((size for size in sizes if size), None)

    @property
    def has_fixed_size(self) -> bool:
        """Whether the sample depends on all games, so that it is known only after the scan."""
        return bool(self.fixed_size or self.games_per_player)

    def stratum_of(self, speed_and_band: str) -> str:
        """The stratum in which the design samples games such as those of `blitz/1400`."""
        if self.per_band:
            return speed_and_band
        return ONE_STRATUM

    @property
    def is_stratified(self) -> bool:
        return self.stratum_of("unknown/unknown") != ONE_STRATUM

    @property
    def is_drawn(self) -> bool:
        """Whether grading waits for the end of the scan."""
        return self.has_fixed_size or self.random_order


HIGHEST_HASH = 2**64 - 1


class Cutoffs(msgspec.Struct, frozen=True, omit_defaults=True):
    """Hashes past which a game can no longer enter a sample. A scan only counts such games."""

    lowest_game: int = 0
    highest_game: int = HIGHEST_HASH
    highest_by_stratum: dict[str, int] = {}
    highest_player: int = HIGHEST_HASH
    counts_players: bool = False


class Bookmark(msgspec.Struct, frozen=True):
    """A game boundary from which a scan can resume."""

    text_offset: int = 0  # in the decompressed dump
    # Where decompression can restart, in the file and in the text; 0 if only from the beginning.
    frame_offset: int = 0
    frame_text_offset: int = 0

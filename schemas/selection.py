"""Which games of a dump a run takes, and what a scan counts on the way."""

import datetime
from typing import Literal

import msgspec

Speed = Literal["ultrabullet", "bullet", "blitz", "rapid", "classical", "correspondence"]
Variant = Literal["standard", "chess960", "from_position"]


class Filters(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Conditions that need no replay. A game that lacks what a filter asks about is left out."""

    min_rating: int | None = None  # of both players
    max_rating: int | None = None
    speeds: tuple[Speed, ...] = ()
    since: datetime.date | None = None  # both ends inclusive
    until: datetime.date | None = None
    players: tuple[str, ...] = ()  # either colour, any case
    rated: bool | None = None
    variants: tuple[Variant, ...] = ()
    terminations: tuple[str, ...] = ()
    bots: bool | None = None  # True: only games with a bot; False: only games without
    min_plies: int | None = None
    max_plies: int | None = None
    has_evals: bool | None = None
    berserk: bool | None = None  # as `bots`; a game without clocks counts as one without


# The reasons under which filtered games are counted, in the order of the tests.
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
    "berserk": ("berserk",),
}


class Selection(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Filters first, then the sample, then the limit."""

    filters: Filters = Filters()
    sample: float | None = None
    sample_by: Literal["game", "player"] = "game"
    seed: int = 0
    limit: int | None = None
    sample_games: int | None = None
    per_band: int | None = None
    sample_players: int | None = None
    games_per_player: int | None = None
    random_order: bool = False  # for a time budget
    from_runs: tuple[str, ...] = ()  # whose games take the place of dumps
    encoding: str | None = None  # of PGN; it changes names, and so the games' ids

    @property
    def has_fixed_size(self) -> bool:
        """Whether the sample depends on all games, so that it is known only after the scan."""
        return any((self.sample_games, self.per_band, self.sample_players, self.games_per_player))

    @property
    def is_drawn(self) -> bool:
        """Whether grading waits for the end of the scan."""
        return self.has_fixed_size or self.random_order


HIGHEST_HASH = 2**64 - 1


class Cutoffs(msgspec.Struct, frozen=True, omit_defaults=True):
    """Hashes past which a game can no longer enter a sample. A scan only counts such games."""

    lowest_game: int = 0
    highest_game: int = HIGHEST_HASH
    highest_by_cell: dict[str, int] = {}
    highest_player: int = HIGHEST_HASH
    counts_players: bool = False


class Bookmark(msgspec.Struct, frozen=True):
    """A game boundary from which a scan can resume."""

    text_offset: int = 0  # in the decompressed dump
    # Where decompression can restart, in the file and in the text; 0 if only from the beginning.
    frame_offset: int = 0
    frame_text_offset: int = 0

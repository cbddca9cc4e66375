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


class Selection(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Filters first, then the sample, then the limit."""

    filters: Filters = Filters()
    sample: float | None = None
    sample_by: Literal["game", "player"] = "game"
    seed: int = 0
    limit: int | None = None


class Bookmark(msgspec.Struct, frozen=True):
    """A game boundary from which a scan can resume."""

    text_offset: int = 0  # in the decompressed dump
    # Where decompression can restart, in the file and in the text; 0 if only from the beginning.
    frame_offset: int = 0
    frame_text_offset: int = 0

"""Why a game is refused, and its row in `rejects`."""

from collections.abc import Sequence
from enum import StrEnum

import pyarrow as pa

from plymill.schemas.tables import REJECTS, conform

# Raise this whenever a game that was refused or misread would now be read differently: dumps are
# then scanned again, and their rejected games get another try.
READER_VERSION = 4


class Reason(StrEnum):
    """Every value of `rejects.reason`."""

    AMBIGUOUS_MOVE = "ambiguous_move"
    BAD_FEN = "bad_fen"
    BAD_RECORD = "bad_record"
    BAD_TAG = "bad_tag"
    ENGINE_CRASH = "engine_crash"
    ID_CONFLICT = "id_conflict"
    ILLEGAL_MOVE = "illegal_move"
    ILLEGAL_POSITION = "illegal_position"
    MERGED_GAMES = "merged_games"
    NULL_MOVE = "null_move"
    OVER_LIMIT = "over_limit"
    TRUNCATED = "truncated"
    UNBALANCED_VARIATION = "unbalanced_variation"
    UNCLOSED_COMMENT = "unclosed_comment"
    UNKNOWN_TOKEN = "unknown_token"
    UNSUPPORTED_VARIANT = "unsupported_variant"


class UnreadableGameError(Exception):
    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail


def quoted(text: str) -> str:
    """The start of some input, fit for a reject's detail."""
    return repr(text if len(text) <= 80 else text[:80] + "...")


def reject_rows(
    candidates: pa.Table, reason: Reason | Sequence[str], details: Sequence[str]
) -> pa.Table:
    """The `rejects` rows of these candidates, for one reason or one each."""
    reasons = [reason] * len(details) if isinstance(reason, str) else reason
    rows = candidates.append_column("reason", pa.array(map(str, reasons), pa.string()))
    rows = rows.append_column("detail", pa.array(details, pa.string()))
    return conform(rows, REJECTS, reader_version=READER_VERSION)

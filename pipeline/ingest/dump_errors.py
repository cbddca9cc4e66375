"""What can be wrong with a whole dump. Each message is printed after the dump's name."""


class DamageError(Exception):
    """The dump cannot be read any further."""


class CutShortError(DamageError):
    """The dump ends early. The games before that can be trusted."""

    def __init__(self, sign: str, other_cure: str = "") -> None:
        super().__init__(
            f"is cut short: {sign}. The whole games before that are kept."
            f" Download or copy it again{other_cure}."
        )


class CorruptError(DamageError):
    """A compressed frame is damaged, and none of its data can be trusted."""

    def __init__(self, sign: str) -> None:
        super().__init__(
            f"is corrupt ({sign}). No game is taken from the damaged frame or after it."
            " Download or copy it again."
        )

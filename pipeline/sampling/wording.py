"""A sample design in words."""

from decimal import Decimal

from plymill.schemas.selection import Selection


def describe_design(selection: Selection) -> str | None:
    """Describe a run's sample in words, or return None if it takes every game that passes its
    filters.
    """
    if selection.sample_games:
        words = f"{selection.sample_games:,} games"
    elif selection.per_band:
        words = f"up to {selection.per_band:,} games of each speed and rating band"
    elif selection.sample_players:
        words = f"{selection.sample_players:,} players"
    elif selection.sample is not None:
        words = f"{Decimal(repr(selection.sample)):f} of the {selection.sample_by}s"
    elif selection.random_order:
        words = "all games"
    else:
        return None
    if selection.games_per_player:
        words += f", up to {selection.games_per_player:,} games of each"
    if selection.random_order:
        words += ", in random order"
    return f"{words}, seed {selection.seed}"

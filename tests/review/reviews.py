"""Reviews of a lake that never changes, made once for all tests."""

import functools

from plymill.api.review import review_game


@functools.cache
def reviewed(lake, game_id, method):
    return review_game(game_id, lake, method=method)

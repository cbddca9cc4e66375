"""Reviews of a lake that never changes, made once for all tests."""

import functools

import plymill


@functools.cache
def reviewed(lake, game_id, method):
    return plymill.game(lake, game_id, method=method)

"""The network's inputs: a column of numbers each, with a row for each position of a game.

Their order is the order of the first layer's weights, so it must never change, and new ones go
at the end. Every input is from the side to move, and is scaled to lie roughly between -2 and 2.
"""

from typing import Any, NamedTuple

from numpy.typing import NDArray

Column = NDArray[Any]  # floats, or booleans that count as 0 and 1


class SearchInputs(NamedTuple):
    """What the engine has found so far. `Evidence.inputs` computes them."""

    # The latest search's value.
    value: Column
    value_squared: Column
    value_near_zero: Column  # magnified where the position is level
    is_mate: Column
    is_zero: Column
    # An earlier value minus the latest one.
    change_1_depth_back: Column
    change_2_depths_back: Column
    change_3_depths_back: Column
    change_first_depth: Column
    change_previous_pass: Column
    # The same five without their signs.
    distance_1_depth_back: Column
    distance_2_depths_back: Column
    distance_3_depths_back: Column
    distance_first_depth: Column
    distance_previous_pass: Column
    # What the played move lost, by the values before and after it.
    small_loss: Column  # on a scale that separates small losses
    small_loss_size: Column  # the same without its sign
    large_loss: Column  # on a scale that separates large losses
    # How the latest search went.
    bound: Column  # 1 if the value is a lower bound, -1 if an upper one, else 0
    depth: Column
    extra_selective_depth: Column
    line_length: Column
    # The effort of all passes.
    nodes: Column
    was_searched_again: Column
    # The engine's choices against the moves that were played.
    played_best_move: Column
    played_best_move_and_reply: Column
    played_recent_best_move: Column  # the best now, in the pass before, or up to 3 depths back
    played_to_best_square: Column
    best_move_changed: Column  # since the pass before
    best_move_instability: Column  # over the 3 depths before
    best_move_capture_worth: Column
    best_reply_confirmed: Column  # the best move was played, and the next search chose its reply
    same_best_move_as_last_turn: Column


class BoardInputs(NamedTuple):
    """What the position and the move played from it show without an engine. See `ReplayedGame`."""

    is_capture: Column
    capture_worth: Column
    same_target_as_last_move: Column  # as in a recapture
    is_pawn_move: Column
    is_queen_move: Column
    is_king_move: Column
    gives_check: Column
    is_in_check: Column
    material_balance: Column
    material: Column  # of both sides, as are the next two
    pawns: Column
    queens: Column
    legal_moves: Column
    is_not_searched: Column  # the move is forced, or the game is over
    nearness_to_start: Column
    is_last_position: Column
    game_shortness: Column  # one move weighs more in the grade of a short game


class SmallLossInputs(NamedTuple):
    """What tells a strong player's small losses from noise. `Evidence.inputs` computes them."""

    share_played_best_move: Column  # over all passes and their last depths
    change_mean_of_passes: Column  # the passes' mean value minus the latest one
    last_search_nodes: Column
    played_expected_reply: Column  # the search before expected the last move and this one
    tiny_loss: Column  # on a scale that separates losses of a few centipawns


INPUTS = sum(len(group._fields) for group in (SearchInputs, BoardInputs, SmallLossInputs))

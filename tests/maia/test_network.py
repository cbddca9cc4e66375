import functools
import json
import os

import chess
import chess.pgn
import numpy as np
import pytest

from plymill.workers.maia.encoding import encode_game
from plymill.workers.maia.network import MaiaNetwork
from plymill.workers.maia.weightfile import parse_weights
from plymill.workers.maia.weights import nearest_model
from tests.maia.networks import file_of, logits_of, random_network


def position(moves="", fen=chess.STARTING_FEN):
    moves = moves.split()
    (encoded,) = encode_game(fen, moves, [len(moves)])
    return encoded


def place(encoded, move):
    plane, square = divmod(encoded.policy_indices[encoded.moves.index(move)], 64)
    return plane, chess.square_name(square)


@functools.cache
def official(test_data, name):
    return MaiaNetwork(parse_weights((test_data / "maia" / f"{name}.pb.gz").read_bytes()))


def test_every_distribution_is_within_a_thousandth_of_lc0s(test_data):
    compared = 0
    for case in json.loads((test_data / "maia" / "reference.json").read_text())["positions"]:
        for name, expected in case["top5"].items():
            policy = official(test_data, name).policy(position(" ".join(case["moves"])))
            found = {move: policy[move] for move, _ in expected}
            assert found == pytest.approx(dict(expected), abs=0.001), (case["name"], name)
            compared += 1
    assert compared == 24 * 9


def test_about_half_of_human_moves_are_predicted(test_data):
    hits = []
    with (test_data / "dumps" / "2023-09_head.pgn").open() as stream:
        while len(hits) < 1500:
            moves = [move.uci() for move in chess.pgn.read_game(stream).mainline_moves()]
            positions = encode_game(chess.STARTING_FEN, moves, range(len(moves)))
            for move, encoded in zip(moves, positions, strict=True):
                policy = official(test_data, "maia-1500").policy(encoded)
                hits.append(max(policy, key=policy.get) == move)
    assert 0.46 < np.mean(hits) < 0.56


def test_the_graph_computes_what_the_file_describes():
    network, encoded = random_network(1), position("e2e4 c7c5 g1f3")
    odds = np.exp(logits_of(network, encoded.planes).ravel()[encoded.policy_indices])
    policy = MaiaNetwork(parse_weights(file_of(network))).policy(encoded)
    assert list(policy.values()) == pytest.approx(odds / odds.sum(), abs=1e-5)
    assert max(policy.values()) > 2 * min(policy.values())


def test_black_sees_the_board_and_its_history_with_ranks_reversed():
    planes = position("e2e4").planes
    assert planes[0, 1].all() and planes[5, 0, 4] == 1  # its own pawns and king
    assert planes[6, 4, 4] == 1 and planes[6, 6, 4] == 0  # White's pawn on e4
    assert planes[13 + 6, 6].all()  # which stood on e2 a ply ago
    assert not planes[26:104].any()  # nothing came before the game
    assert planes[104:, 0, 0].tolist() == [1, 1, 1, 1, 1, 0, 0, 1]


def test_repetitions_castling_rights_and_the_halfmove_clock_have_their_planes():
    planes = position("g1f3 g8f6 f3g1 f6g8").planes
    assert planes[12].all() and not planes[25].any()
    assert (planes[109] == 4).all()
    planes = position("h2h4 a7a5 h1h2 a8a7 h2h1 a7a8").planes
    assert planes[104:108, 0, 0].tolist() == [1, 0, 0, 1]
    assert not planes[12].any()  # the same men, but other rights


def test_castling_and_promotions_have_lc0s_places():
    encoded = position(fen="r3k2r/8/8/8/8/8/1p6/N3K3 b kq - 0 1")
    assert place(encoded, "e8g8") == (16, "e1")  # three steps east, to the rook
    assert place(encoded, "e8c8") == (45, "e1")  # four west
    assert place(encoded, "b2b1n") == (0, "b7")
    assert place(encoded, "b2b1q") == (69, "b7")
    assert place(encoded, "b2a1r") == (64, "b7")


@pytest.mark.parametrize(
    ("rating", "model"),
    [(None, 1500), (400, 1100), (1449, 1400), (1450, 1400), (1451, 1500), (2800, 1900)],
)
def test_the_model_is_the_one_nearest_the_rating(rating, model):
    assert nearest_model(rating) == model


def test_onnxruntimes_telemetry_is_switched_off(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    MaiaNetwork(parse_weights(file_of(random_network(1))))
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"

import chess
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plymill.workers.engine.search import WhiteScore
from plymill.workers.passes.game import GameMoves, PositionFinding
from plymill.workers.passes.plans import Blending
from plymill.workers.passes.presets import PRESETS
from plymill.workers.passes.reconcile import reconcile

PLAYED, OTHER = "played", "other"


def score(value):
    return WhiteScore(mate=int(value[1:])) if isinstance(value, str) else WhiteScore(cp=value)


def reconciled(values, bests, *, side="w", depths=None, forced=()):
    """`values` are White's: centipawns, or mates such as "#-2"."""
    fen = chess.STARTING_FEN.replace(" w ", f" {side} ")
    game = GameMoves("game", fen, False, (PLAYED,) * len(bests), frozenset(forced), decisive=True)
    findings = map(
        PositionFinding, map(score, values), [*bests, OTHER], depths or [10] * len(values)
    )
    return reconcile(game, list(findings), PRESETS["deep"].blending, 1000)


def test_a_real_loss_is_left_alone():
    assert reconciled([50, -300], [OTHER]) == [score(50), score(-300)]


def test_a_loss_by_the_engines_own_move_shrinks():
    before, after = reconciled([50, -30], [PLAYED])
    assert -30 < before.cp < 50
    assert after.cp == -30


def test_a_gain_is_mostly_credited_to_the_position_before_it():
    assert 200 < reconciled([0, 400], [OTHER])[0].cp < 400


def test_the_deeper_search_counts_for_more():
    toward_deep = reconciled([0, 400], [OTHER], depths=[7, 13])[0].cp
    toward_shallow = reconciled([0, 400], [OTHER], depths=[13, 7])[0].cp
    assert toward_shallow < 200 < 350 < toward_deep


def test_a_score_is_steadied_by_the_depth_before():
    game = GameMoves("game", chess.STARTING_FEN, False, (), frozenset(), decisive=False)
    finding = PositionFinding(score(90), OTHER, 10, earlier=(score(0), score(-500)))
    assert reconcile(game, [finding], PRESETS["deep"].blending, 1000) == [score(60)]


@pytest.mark.parametrize(
    ("preset", "now", "before", "depth_before", "expected"),
    [
        ("deep", 300, 0, 13, 200),
        ("deep", 300, 0, 9, 253),  # 0.5 / 1.28 ** 4 against 1
        ("deep", 300, "#5", 13, 300),
        ("deep", "#5", 300, 13, "#5"),
        (None, 300, 0, 13, 300),
    ],
)
def test_the_previous_pass_counts_by_its_depth(preset, now, before, depth_before, expected):
    game = GameMoves("game", chess.STARTING_FEN, False, (), frozenset(), decisive=False)
    finding = PositionFinding(
        score(now), OTHER, 13, replaced=PositionFinding(score(before), OTHER, depth_before)
    )
    blending = PRESETS[preset].blending if preset else Blending()
    assert reconcile(game, [finding], blending, 1000) == [score(expected)]


@pytest.mark.parametrize(
    ("values", "bests", "expected"),
    [
        ([300, "#2"], [OTHER], ["#3", "#2"]),  # the move proves a mate that the search missed
        (["#3", 600], [PLAYED], ["#3", "#2"]),  # the mating line goes on
        (["#3", 600], [OTHER], ["#3", 600]),  # a mate let slip
        (["#-2", -500], [OTHER], ["#-2", "#-2"]),  # no defence escapes
        ([-100, "#-1"], [OTHER], [-100, "#-1"]),  # a mate let in
        ([1500, 2400], [PLAYED], [1500, 2400]),  # never clamped
    ],
)
def test_mates_are_proofs(values, bests, expected):
    assert reconciled(values, bests) == list(map(score, expected))


def test_a_draw_by_rule_is_never_overwritten():
    assert reconciled(["#-2", 0], [OTHER], depths=[10, 0])[-1] == score(0)


def test_a_forced_move_has_no_loss():
    assert reconciled([200, 100, 100], [PLAYED, PLAYED], forced=[0])[0] == score(100)


SCORES = st.integers(-1500, 1500) | st.sampled_from(["#1", "#-1", "#4", "#-4"])


@given(
    st.lists(st.tuples(SCORES, st.sampled_from([PLAYED, OTHER]), st.integers(1, 30)), min_size=1)
)
def test_colours_are_treated_alike(positions):
    def mirror(value):
        return f"#{-int(value[1:])}" if isinstance(value, str) else -value

    values, bests, depths = zip(*positions, strict=True)
    white_first = reconciled(values, bests[:-1], depths=depths)
    black_first = reconciled(list(map(mirror, values)), bests[:-1], depths=depths, side="b")
    assert black_first == [WhiteScore(s.cp and -s.cp, s.mate and -s.mate) for s in white_first]

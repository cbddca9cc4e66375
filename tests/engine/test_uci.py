import os
import resource
import subprocess
import sys
import time

import chess
import psutil
import pytest

from plymill.base.errors import PlymillError, UsageError
from plymill.workers.engine.search import MATE, Limit, Line, UciPosition, WhiteScore
from plymill.workers.engine.uci import Engine, EngineCrashed, EngineTimedOut
from tests.harness.scripted_engine import canned_engine, commands_to, faults_of

START = UciPosition(chess.STARTING_FEN)
AFTER_E4 = UciPosition(chess.STARTING_FEN, ("e2e4",))
SHALLOW = Limit(depth=4)
ANSWER = ["info depth 1 score cp 7 nodes 20 pv e2e4", "bestmove e2e4"]


@pytest.fixture(scope="module")
def real(stockfish):
    with Engine(stockfish) as engine:
        yield engine


def answered(folder, lines, position=START, wanted=1, **script):
    with Engine(canned_engine(folder, [*lines, "bestmove a2a3"], **script)) as engine:
        return engine.search(position, SHALLOW, wanted)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_bound_gives_way_to_the_last_exact_line_and_its_own_moves(tmp_path):
    result = answered(
        tmp_path,
        [
            "info depth 5 multipv 1 score cp 20 nodes 300 pv d2d4",
            "info depth 6 seldepth 9 multipv 1 score cp 31 nodes 700 pv e2e4 e7e5",
            "info depth 7 currmove g1f3 currmovenumber 2",
            "info depth 7 multipv 1 score cp 90 lowerbound nodes 1000 pv g1f3",
            "info string score cp 999 pv h2h4",
        ],
    )
    assert result.lines == (Line(WhiteScore(cp=31), 6, ("e2e4", "e7e5")),)
    assert result.nodes == 1000


@pytest.mark.parametrize("slow_host", [False, True])
def test_several_lines_come_from_the_last_depth_complete_for_all(tmp_path, slow_host):
    def report(*lines):
        return [f"info multipv {n} depth {line}" for n, line in enumerate(lines, start=1)]

    whole = report("8 score cp 30 pv e2e4", "8 score cp 20 pv d2d4")
    midway = report("9 score cp 44 pv c2c4", "9 score cp 35 pv e2e4") if slow_host else []
    cut_off = report("9 score cp 44 pv c2c4", "8 score cp 30 pv e2e4")
    result = answered(tmp_path, whole + midway + cut_off, wanted=2)
    assert [(line.depth, line.moves) for line in result.lines] == [(8, ("e2e4",)), (8, ("d2d4",))]


@pytest.mark.parametrize(
    ("said", "stored"), [("cp 40", WhiteScore(cp=-40)), ("mate -3", WhiteScore(mate=3))]
)
def test_blacks_scores_are_turned_to_whites_view(tmp_path, said, stored):
    lines = [f"info depth 3 score {said} wdl 1 2 997 pv e7e5"]
    assert answered(tmp_path, lines, AFTER_E4, newline="\r\n").best.score == stored


def test_an_answer_without_a_score_is_a_crash_not_a_zero(tmp_path):
    with pytest.raises(EngineCrashed, match="without a score"):
        answered(tmp_path, ["info depth 1 nodes 5"])


@pytest.mark.parametrize(
    "position",
    [
        UciPosition(chess.STARTING_FEN + "\nsetoption name Debug Log File value x"),
        UciPosition(chess.STARTING_FEN + "\n"),
        UciPosition(chess.STARTING_FEN, ("e2e4\nquit",)),
    ],
)
def test_text_that_is_no_position_never_reaches_the_engine(tmp_path, position):
    path = canned_engine(tmp_path, ANSWER)
    with Engine(path) as engine, pytest.raises(ValueError, match="not a FEN"):
        engine.search(position, SHALLOW)
    assert commands_to(path) == []


@pytest.mark.parametrize(
    ("fault", "words", "from_outside"),
    [
        ("crash", "died of SIGSEGV", False),
        ("exit", "exited with code 1", False),
        ("kill", "died of SIGKILL", True),
        ("terminate", "died of SIGTERM", True),
    ],
)
def test_a_dead_engine_is_explained_waited_for_and_replaced(tmp_path, fault, words, from_outside):
    path = canned_engine(tmp_path, ANSWER, on="moves e2e4", fault=fault)
    with Engine(path) as engine:
        with pytest.raises(EngineCrashed, match=words) as caught:
            engine.search(AFTER_E4, SHALLOW)
        assert caught.value.from_outside == from_outside
        assert not psutil.pid_exists(faults_of(path)[0])
        assert engine.search(START, SHALLOW).best.score == WhiteScore(cp=7)


def test_an_engine_is_asked_to_quit_and_killed_only_if_it_will_not(tmp_path):
    polite, deaf = (canned_engine(tmp_path, ANSWER, on=on, fault="hang") for on in (None, "quit"))
    for path in (polite, deaf):
        with Engine(path) as engine:
            engine.introduce()
        assert commands_to(path) == ["uci", "quit"]
    assert not psutil.pid_exists(faults_of(deaf)[0])


FINISHED = [
    "info string the score cp 999 is not a score",
    "info depth 1 seldepth 2 score cp 10 nodes 20 pv e2e4",
    "info depth 2 seldepth 3 score cp 20 nodes 50 pv d2d4 d7d5",
    "info depth 3 seldepth 5 score cp 30 nodes 80 pv e2e4 e7e5 g1f3",
]


def traced(folder, *lines):
    with Engine(canned_engine(folder, [*lines, "bestmove e2e4"])) as engine:
        return engine.trace_each([AFTER_E4], 100)[0]


@pytest.mark.parametrize(
    ("last", "score", "bound", "depth"),
    [
        ("depth 4 score cp -90 upperbound nodes 100 pv e2e4", -90, -1, 3),
        ("depth 4 score cp 90 lowerbound nodes 101 pv e2e4", 90, 1, 3),
        ("depth 4 score cp 30 nodes 100 pv e2e4 e7e5", 30, 0, 3),
        ("depth 4 score cp 35 nodes 99 pv e2e4 e7e5", 35, 0, 4),
        ("depth 4 score mate 2 lowerbound nodes 100 pv e2e4", MATE - 2, 1, 3),
        ("depth 4 score mate -2 upperbound nodes 100 pv e2e4", 30, 0, 3),
    ],
)
def test_a_trace_has_the_last_bound_but_only_a_finished_depth(tmp_path, last, score, bound, depth):
    trace = traced(tmp_path, *FINISHED, f"info {last}")
    assert (trace.score, trace.bound, trace.depth) == (score, bound, depth)
    assert (trace.score_1, trace.score_2, trace.score_3, trace.best_reply) == (30, 20, 10, "e7e5")


def test_a_trace_ignores_the_bounds_that_only_a_slow_host_prints(tmp_path):
    last = "info depth 4 score cp 40 nodes 100 pv e2e4"
    extra = "info depth 4 score cp 70 lowerbound nodes 90 pv e2e4"
    assert traced(tmp_path, *FINISHED, extra, last) == traced(tmp_path, *FINISHED, last)


def test_a_trace_is_read_when_the_moves_come_before_the_score(tmp_path):
    trace = traced(tmp_path, "info depth 2 pv e2e4 e7e5 score cp 12 nodes 40")
    assert (trace.score, trace.depth, trace.nodes, trace.best_reply) == (12, 2, 40, "e7e5")


def test_a_trace_cut_off_in_depth_1_has_finished_no_depth(tmp_path):
    assert traced(tmp_path, "info depth 1 score cp 0 nodes 100 pv e2e4").depth == 0


def test_queued_searches_that_overflow_both_pipes_all_get_their_answer(tmp_path):
    path = canned_engine(tmp_path, [*FINISHED, "bestmove e2e4"], name="Stockfish 17.1")
    with Engine(path) as engine:
        assert [trace.score for trace in engine.trace_each([START] * 1500, 100)] == [30] * 1500


@pytest.mark.slow
def test_a_hung_engine_is_killed_at_its_deadline_and_replaced(tmp_path, monkeypatch):
    monkeypatch.setenv("PLYMILL_ENGINE_TIMEOUT", "2")
    path = canned_engine(tmp_path, ANSWER, on="moves e2e4", fault="hang")
    with Engine(path) as engine:
        with pytest.raises(EngineTimedOut, match="within 2 s"):
            engine.search(AFTER_E4, SHALLOW)
        assert not psutil.pid_exists(faults_of(path)[0])
        assert engine.search(START, SHALLOW).nodes == 20


@pytest.mark.parametrize("setting", ["soon", "0", "-1", "nan", "inf"])
def test_a_timeout_that_is_no_duration_is_refused(monkeypatch, setting):
    monkeypatch.setenv("PLYMILL_ENGINE_TIMEOUT", setting)
    with pytest.raises(UsageError, match="PLYMILL_ENGINE_TIMEOUT"):
        Engine("stockfish")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ties a child to its parent")
def test_even_a_hung_engine_dies_with_a_killed_parent(tmp_path):
    path = canned_engine(tmp_path, ANSWER, on="uci", fault="hang")
    program = f"from plymill.workers.engine.uci import Engine; Engine({path!r}).introduce()"
    with subprocess.Popen([sys.executable, "-c", program]) as parent:
        wait_until(lambda: faults_of(path))
        engine = psutil.Process(faults_of(path)[0])
        assert os.getpgid(engine.pid) == os.getpgid(parent.pid)
        parent.kill()

    def is_dead():
        try:
            return engine.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(is_dead)


def test_cpu_time_adds_up_across_restarts(stockfish):
    def of_children():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = of_children()
    engine = Engine(stockfish)
    for _ in range(2):
        past = engine.cpu_seconds
        engine.search(START, Limit(nodes=30_000))
        assert engine.cpu_seconds > past
        engine.close()
    assert engine.cpu_seconds == pytest.approx(of_children() - before, abs=0.01)


def test_an_engine_without_chess960_is_refused_rather_than_misled(tmp_path):
    with Engine(canned_engine(tmp_path, ANSWER)) as engine:
        engine.new_game(hash_megabytes=16)
        with pytest.raises(PlymillError, match="no UCI_Chess960 option"):
            engine.new_game(hash_megabytes=16, chess960=True)


def test_the_history_lets_the_losing_side_see_a_repetition(real):
    queenless = "rnb1kbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
    shuffle = ("g1f3", "g8f6", "f3g1", "f6g8") * 2
    real.new_game(hash_megabytes=1)
    best = real.search(UciPosition(queenless, shuffle[:-1]), Limit(depth=8)).best
    assert best.moves[0] == "f6g8"
    assert abs(best.score.cp) <= 1


@pytest.mark.parametrize("nodes", [1, 700, 5000])
def test_three_lines_are_distinct_legal_and_of_one_depth(real, nodes):
    real.new_game(hash_megabytes=1)
    lines = real.search(AFTER_E4, Limit(nodes=nodes), lines=3).lines
    assert len({line.moves[0] for line in lines}) == 3 or nodes == 1
    assert len({line.depth for line in lines}) == 1
    for line in lines:
        board = chess.Board()
        for move in ("e2e4", *line.moves):
            board.push_uci(move)
    assert len(real.search(AFTER_E4, SHALLOW).lines) == 1


def test_a_position_with_one_move_gives_one_line(real):
    real.new_game(hash_megabytes=1)
    lines = real.search(UciPosition("7k/8/8/8/8/8/6q1/7K w - - 0 1"), SHALLOW, lines=3).lines
    assert [line.moves[0] for line in lines] == ["h1g2"]

"""Every query of the cookbook, against an answer that is worked out here from the games."""

import collections
import datetime
import io
import random
import re
from pathlib import Path
from statistics import fmean
from types import SimpleNamespace

import chess.pgn
import pytest

import plymill
from tests.harness import league
from tests.harness.dumps import dump, game
from tests.harness.inline import grade_embedded
from tests.methods import reference
from tests.methods.games import Game, Mate, Ply, negated

PAGE = (Path(__file__).parent.parent / "docs/guides/cookbook.md").read_text("utf-8")
RECIPES = dict(re.findall(r"^## (.+?)\n.*?```sql\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE))
EXPECTED = {}

OPENINGS = [("C45", "Scotch Game"), ("C45", "Scotch Game: Lolli Variation"), ("C44", "Scotch Game")]
PER_BAND = 8


def played(number):
    """Player7 against others on successive days, with mate scores and plies without an eval."""
    dice, pair = random.Random(number), (7, 8 + number % 40)
    moves = chess.pgn.read_game(io.StringIO(league.game(number).text))
    cp, clocks = 0, [300, 300]
    for node in moves.mainline():
        cp += round(dice.gauss(0, 90))
        is_mate = dice.random() < (0.3 if node.ply() in (30, 31) else 0.03)
        score = f"#{dice.choice([-3, 2])}" if is_mate else cp / 100
        clocks[node.turn()] -= dice.choice([0, 1, 2, 3, 5, 9, 15, 20]) if node.ply() > 2 else 0
        node.comments = [f"[%clk {datetime.timedelta(seconds=clocks[node.turn()])}]"]
        if number % 5 or node.ply() not in (9, 41):
            node.comments[0] += f" [%eval {score}]"
    # In a quiet game that lacks these evals, only one side has enough of them.
    if number < 5 and moves.end().ply() == 44:
        for node in moves.mainline():
            node.comments = [] if node.ply() in (2, 4, 44) else ["[%eval 0.15]"]
    white, black = pair if number % 4 else pair[::-1]
    eco, opening = dice.choice(OPENINGS)
    moves.headers.update(
        White=league.name(white),
        Black=league.name(black).upper(),
        WhiteElo=str(1100 + 20 * white),
        BlackElo=str(1100 + 20 * black),
        UTCDate=f"2024.{1 + number // 28:02}.{1 + number % 28:02}",
        TimeControl="300+0" if number % 3 else "600+0",
        ECO=eco,
        Opening=opening,
    )
    return moves


def eval_of(node):
    if (score := node.eval()) is None:
        return None
    return Mate(score.white().mate()) if score.is_mate() else score.white().score()


def sides_of(pgn, phases):
    """White's and Black's facts, from python-chess and the rules in plain Python."""
    nodes, tags = list(pgn.mainline()), pgn.headers
    game_id = tags["Site"].rpartition("/")[2]
    evals = Game(tuple(Ply(eval_of(n), phase=phases[game_id, n.ply()]) for n in nodes))
    scores, graded = reference.scores("lichess", evals), reference.moves("lichess", evals)
    white_score = float(tags["Result"] == "1-0")
    for color, other in (("white", "black"), ("black", "white")):
        own = [evals.start, *(ply.eval for ply in evals.plies)]
        own = own if color == "white" else list(map(negated, own))
        yield SimpleNamespace(
            **scores[color],
            game_id=game_id,
            tags=tags,
            nodes=nodes,
            evals=evals,
            color=color,
            player=tags[color.title()],
            opponent=tags[other.title()],
            rating=int(tags[f"{color.title()}Elo"]),
            speed="blitz" if tags["TimeControl"] == "300+0" else "rapid",
            score=white_score if color == "white" else 1 - white_score,
            wins=[None if each is None else reference.win("lichess", each) for each in own],
            own_evals=own,
            all_moves=graded,
            moves=[move for move in graded if move.color == color and move.counted],
        )


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder, games = tmp_path_factory.mktemp("cookbook"), list(map(played, range(70)))
    texts = [f"{each}\n\n" for each in games]
    left_out = [game(900, TimeControl="60+0"), game(901, moves="1. e5 { [%eval 0] }")]
    path = dump(folder / "games.pgn", [*texts, *left_out])
    run = grade_embedded(path, folder / "lake", speeds=["blitz", "rapid"]).run
    grade_embedded(dump(folder / "valid.pgn", texts), folder / "sample", per_band=PER_BAND)
    with plymill.connect(folder / "lake") as whole, plymill.connect(folder / "sample") as sample:
        # The division into phases has its own tests.
        rows = whole.sql("SELECT game_id, ply, lichess_phase FROM plies").fetchall()
        phases = {(game_id, ply): phase for game_id, ply, phase in rows}
        sides = [side for each in games for side in sides_of(each, phases)]
        yield SimpleNamespace(whole=whole, sample=sample, sides=sides, run=run)


def answers(heading):
    """Registers a function from the sides of all games to the rows of that recipe."""
    return lambda function: EXPECTED.setdefault(heading, function)


def grouped(items, key):
    groups = collections.defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return sorted(groups.items())


def mean(values):
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def band(side):
    return side.rating // 200 * 200


def of_the_player(sides):
    return [side for side in sides if side.player.lower() == "player7"]


def pairs(sides):
    return zip(sides[::2], sides[1::2], strict=True)


def seconds_spent(side, move):
    """Unknown for a side's first move, which starts its clock."""
    if move.ply < 3 or side.nodes[move.ply - 1].clock() is None:
        return None
    return side.nodes[move.ply - 3].clock() - side.nodes[move.ply - 1].clock()


@answers("A player's trend over the last 30 games at one speed")
def trend(sides):
    blitz, rows = [side for side in of_the_player(sides) if side.speed == "blitz"], []
    for place, side in enumerate(blitz):
        date = datetime.date.fromisoformat(side.tags["UTCDate"].replace(".", "-"))
        last_ten = mean(each.accuracy for each in blitz[: place + 1][-10:])
        rows.append(
            (date, side.game_id, side.opponent, side.score, side.accuracy, side.acpl, last_ten)
        )
    return rows[::-1][:30]


@answers("Accuracy and ACPL by rating and speed")
def by_rating(sides):
    return [
        (*key, len(group), mean(s.accuracy for s in group), mean(s.acpl for s in group))
        for key, group in grouped(sides, lambda side: (side.speed, band(side)))
    ]


@answers("Where a player goes wrong, by phase and colour")
def by_phase(sides):
    rows = []
    for phase in ("opening", "middlegame", "endgame"):
        for color, group in reversed(grouped(of_the_player(sides), lambda side: side.color)):
            reached = [
                side
                for side in group
                if any(ply.phase == phase for ply in side.evals.plies[color == "black" :: 2])
            ]
            moves = [m for s in group for m in s.moves if s.evals.plies[m.ply - 1].phase == phase]
            scores = (reference.scores("lichess", s.evals, phase)[color] for s in reached)
            blunders = 100 * fmean(move.label == "blunder" for move in moves)
            rows.append((phase, color, len(reached), mean(s["accuracy"] for s in scores), blunders))
    return rows


@answers("A player's openings")
def openings(sides):
    def accuracy(side):
        return reference.scores("lichess", side.evals, "opening")[side.color]["accuracy"]

    groups = grouped(of_the_player(sides), lambda s: (s.color, s.tags["ECO"], s.tags["Opening"]))
    return [
        (*key, len(group), fmean(side.score for side in group), mean(map(accuracy, group)))
        for key, group in sorted(groups, key=lambda pair: -len(pair[1]))
        if len(group) >= 3
    ]


@answers("A player's ten worst moves")
def worst_moves(sides):
    moves = [(side, move) for side in of_the_player(sides) for move in side.moves]
    return [
        (
            *(side.tags["Site"], (move.ply + 1) // 2, side.color, side.nodes[move.ply - 1].san()),
            *(None, side.wins[move.ply - 1], move.drop, seconds_spent(side, move)),
        )
        for side, move in sorted(moves, key=lambda pair: -round(pair[1].drop, 9))[:10]
    ]


@answers("One game's errors, with the position before each")
def errors(sides):
    side = next(side for side in sides if side.game_id == "s0000007")
    return [
        (m.ply, m.color, node.san(), m.label, m.cp_loss, m.drop, node.parent.board().fen())
        for m, node in zip(side.all_moves, side.nodes, strict=True)
        if m.label
    ]


@answers("The best-played games")
def best_games(sides):
    rows = [
        (pair[0].game_id, *sorted(side.accuracy for side in pair))
        for pair in pairs(sides)
        if len(pair[0].nodes) >= 40
        and all(len(side.moves) / (len(side.nodes) / 2) > 0.9 for side in pair)
    ]
    return sorted(rows, key=lambda row: -row[1])[:10]


@answers("Winning positions that were lost")
def lost_wins(sides):
    rows = [
        (side.game_id, side.player, side.rating, max(filter(None, side.wins)))
        for side in sides
        if side.score == 0
    ]
    return sorted((row for row in rows if row[3] >= 85), key=lambda row: -row[3])[:20]


def eval_before_move_16(side):
    ply = 31 if side.color == "white" else 32
    return side.own_evals[ply - 1] if len(side.nodes) >= ply else None


@answers("Who converts an advantage")
def conversion(sides):
    def is_ahead(score):
        return score.moves > 0 if isinstance(score, Mate) else (score or 0) >= 300

    ahead = [side for side in sides if is_ahead(eval_before_move_16(side))]
    return [(key, len(group), fmean(s.score for s in group)) for key, group in grouped(ahead, band)]


@answers("Who punishes a blunder")
def punishment(sides):
    replies = [
        (band(side), move.drop < 5)
        for side in sides
        for move in side.moves
        if move.ply > 1 and (side.all_moves[move.ply - 2].drop or 0) >= 15
    ]
    return [
        (key, len(group), fmean(taken for _, taken in group))
        for key, group in grouped(replies, lambda reply: reply[0])
    ]


@answers("Blunders by time spent on the move")
def by_time(sides):
    moves = [
        (max(start for start in (0, 2, 5, 15) if start <= seconds), move.label == "blunder")
        for side in sides
        for move in side.moves
        if (seconds := seconds_spent(side, move)) is not None
    ]
    return [
        (key, len(group), 100 * fmean(is_blunder for _, is_blunder in group))
        for key, group in grouped(moves, lambda move: move[0])
    ]


@answers("Games that ACPL and accuracy judge in opposite ways")
def disputed(sides):
    rows = [
        (white.game_id, white.acpl, black.acpl, white.accuracy, black.accuracy)
        for white, black in pairs(sides)
        if (white.acpl < black.acpl and white.accuracy < black.accuracy)
        or (white.acpl > black.acpl and white.accuracy > black.accuracy)
    ]
    return sorted(rows, key=lambda row: -abs(row[3] - row[4]))[:20]


@answers("The same moves under two methods")
def two_methods(sides):
    counts = collections.Counter(
        (ours.label, theirs.label)
        for side in sides[::2]
        for ours, theirs in zip(
            side.all_moves, reference.moves("pawnbook", side.evals), strict=True
        )
        if ours.label
    )
    return [(*labels, count) for labels, count in sorted(counts.items())]


def assert_rows(found, expected):
    assert len(found) == len(expected) > 1
    for row, wanted in zip(found, expected, strict=True):
        assert row == pytest.approx(wanted)


@pytest.mark.parametrize("heading", EXPECTED)
def test_the_recipe_gives_the_right_rows(graded, heading):
    assert_rows(graded.whole.sql(RECIPES[heading]).fetchall(), EXPECTED[heading](graded.sides))


def test_the_recipe_on_runs_counts_what_was_left_out(graded):
    rows = graded.whole.sql(RECIPES["What each run left out"]).fetchall()
    assert sorted(rows) == [(graded.run, 72, "illegal_move", 1), (graded.run, 72, "speed", 1)]


def test_the_recipe_on_a_sample_weights_each_game_by_its_stratum(graded):
    chosen = {game_id for (game_id,) in graded.sample.sql("SELECT game_id FROM games").fetchall()}
    strata = grouped(
        pairs(graded.sides), lambda p: (p[0].speed, (p[0].rating + p[1].rating) // 400)
    )
    weighted = [
        (side, max(len(games) / PER_BAND, 1))
        for _, games in strata
        for pair in games
        for side in pair
        if side.game_id in chosen
    ]
    expected = []
    for speed, group in grouped(weighted, lambda pair: pair[0].speed):
        values, weights = [side.acpl for side, _ in group], [weight for _, weight in group]
        population = sum(side.speed == speed for side in graded.sides)
        expected.append((speed, len(group), population, fmean(values, weights)))
    assert_rows(
        graded.sample.sql(RECIPES["A population's mean from a sample"]).fetchall(), expected
    )


def test_every_recipe_is_checked():
    assert len(RECIPES) == PAGE.count("\n## ") == PAGE.count("```sql")
    tested_apart = {"What each run left out", "A population's mean from a sample"}
    assert set(RECIPES) == {*EXPECTED, *tested_apart}


def test_the_games_have_the_cases_that_are_easy_to_get_wrong(graded):
    at_16 = map(eval_before_move_16, graded.sides)
    assert any(isinstance(score, Mate) and score.moves > 0 for score in at_16)
    listed = {row[:2] for row in lost_wins(graded.sides)}
    assert any(
        max(score for score in side.own_evals if isinstance(score, int)) < 300
        for side in graded.sides
        if (side.game_id, side.player) in listed
    )
    assert len({row[2] for row in openings(graded.sides) if row[1] == "C45"}) == 2

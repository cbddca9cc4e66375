import datetime

import pytest
import xxhash

from plymill.schemas.selection import Filters, Selection
from tests.ingest.reading import lichess, month, pgn, read

GAMES = {
    "usual": {},
    "weak": {"BlackElo": 900},
    "unrated": {"WhiteElo": "?", "Event": "Casual Blitz game"},
    "bullet": {"TimeControl": "60+0"},
    "old": {"UTCDate": None, "Date": "2013.01.31"},
    "undated": {"UTCDate": None},
    "réti": {"Black": "RÉTI"},
    "960": {"Variant": "Chess960"},
    "flagged": {"Termination": "Time forfeit"},
    "bot": {"BlackTitle": "BOT"},
    "long": {"moves": "1. e4 { [%clk 0:03:00] } 1... e5 2. Nf3 Nc6 3. Bb5 1-0"},
    "short": {"moves": "1.e4 (1. d4 d5 2. c4 e6 3. Nc3) { very good } 1-0"},
    "analysed": {"moves": "1. e4 { [%eval 0.2] } e5 2. Nf3 Nc6 1-0"},
}
DUMP = "".join(lichess(number, **tags) for number, tags in enumerate(GAMES.values()))
ALL = set(GAMES)


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["tidy", "untidy"])
@pytest.mark.parametrize(
    ("filters", "reason", "kept"),
    [
        (Filters(min_rating=1500), "rating", ALL - {"weak", "unrated"}),
        (Filters(max_rating=1500), "rating", {"weak"}),
        (Filters(speeds=("bullet", "rapid")), "speed", {"bullet"}),
        (Filters(until=datetime.date(2013, 1, 31)), "date", {"old"}),
        (Filters(since=datetime.date(2024, 3, 15)), "date", ALL - {"old", "undated"}),
        (Filters(players=("Réti", "nobody")), "player", {"réti"}),
        (Filters(rated=False), "rated", {"unrated"}),
        (Filters(variants=("chess960",)), "variant", {"960"}),
        (Filters(terminations=("time forfeit",)), "termination", {"flagged"}),
        (Filters(bots=True), "bots", {"bot"}),
        (Filters(bots=False), "bots", ALL - {"bot"}),
        (Filters(min_plies=5), "length", {"long"}),
        (Filters(max_plies=3), "length", {"short"}),
        (Filters(has_evals=True), "no_evals", {"analysed"}),
        (Filters(has_evals=False), "has_evals", ALL - {"analysed"}),
    ],
)
def test_each_filter_keeps_its_games_and_counts_the_rest(filters, reason, kept, newline):
    reading = read(DUMP.replace("\n", newline), Selection(filters))
    assert {list(GAMES)[int(game_id[1:])] for game_id in reading.ids} == kept
    assert (reading.tally.seen, reading.tally.selected) == (len(ALL), len(kept))
    assert reading.tally.filtered == {reason: len(ALL - kept)}


def test_the_population_is_counted_after_the_filters_and_before_the_sample():
    tally = read(DUMP, Selection(Filters(bots=False), sample=1e-9)).tally
    assert tally.filtered == {"bots": 1, "not_sampled": 12}
    expected = {"blitz/1400": 9, "blitz/1200": 1, "blitz/unknown": 1, "bullet/1400": 1}
    assert tally.population == expected


def test_samples_are_unbiased_nested_and_independent_between_seeds():
    dump = month(10_000)
    small, large, other = (
        set(read(dump, Selection(sample=share, seed=seed)).ids)
        for share, seed in ((0.05, 1), (0.1, 1), (0.1, 2))
    )
    assert small < large
    assert len(small) == pytest.approx(500, abs=66)  # three standard deviations
    assert len(large) == pytest.approx(1000, abs=90)
    assert sum(game_id < "g0005000" for game_id in large) == pytest.approx(500, abs=64)
    assert len(large & other) == pytest.approx(100, abs=30)


def test_a_sample_is_the_documented_hash_so_it_is_the_same_everywhere():
    ids = [f"g{number:07}" for number in range(200)]
    expected = [name for name in ids if xxhash.xxh3_64_intdigest(name.encode(), 7) < 2**62]
    for dump in (month(200), month(200).replace(b"\n", b"\r\n").replace(b"https", b"http")):
        assert read(dump, Selection(sample=0.25, seed=7)).ids == expected
    assert read(month(200), Selection(sample=1.0)).ids == ids


def test_a_sample_by_player_takes_all_games_of_its_players():
    pairs = [(f"p{white}", f"P{black}") for white in range(20) for black in range(20)]
    dump = "".join(lichess(n, White=white, Black=black) for n, (white, black) in enumerate(pairs))
    rows = read(dump, Selection(sample=0.3, sample_by="player")).candidates.to_pylist()
    found = {
        pairs[int(row["game_id"][1:])]: (row["white_sampled"], row["black_sampled"]) for row in rows
    }
    players = {white for (white, _), (sampled, _) in found.items() if sampled}
    assert 0 < len(players) < 20
    sides = {(white, black): (white in players, black.lower() in players) for white, black in pairs}
    assert found == {pair: sampled for pair, sampled in sides.items() if any(sampled)}


def test_counting_stops_at_the_game_that_reaches_the_limit():
    selection = Selection(Filters(min_rating=1500))
    first = read(DUMP, selection, limit=2)
    assert (first.ids, first.tally.seen) == (["g0000000", "g0000003"], 4)
    rest = read(DUMP, selection, first.segments[-1].end)
    assert first.ids + rest.ids == read(DUMP, selection).ids
    assert first.tally + rest.tally == read(DUMP, selection).tally


def test_damage_beyond_the_limit_does_not_matter():
    assert read(DUMP + '[Event "Cut', limit=len(GAMES)).error is None


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"Site": "http://lichess.org/I9Smp1Zz"}, "I9Smp1Zz"),
        ({"Site": "https://lichess.org/I9Smp1Zz/black#12"}, "I9Smp1Zz"),
        ({"GameURL": "https://lichess.org/broadcast/open/round-6/yvvDsV7k/cCptyE5q"}, "cCptyE5q"),
        ({"Site": "Chess.com", "Link": "https://www.chess.com/live/game/518095"}, "518095"),
        ({"Link": "https://www.chess.com/game/live/518095"}, "518095"),
        ({"Link": "https://www.chess.com/game/daily/518095"}, "daily-518095"),
        ({"Link": "https://www.chess.com/analysis/game/live/518095/analysis?move=3"}, "518095"),
        ({"Link": "https://www.chess.com/analysis/game/daily/518095/games"}, "daily-518095"),
        ({"FICSGamesDBGameNo": "375431273"}, "fics-375431273"),
    ],
)
def test_a_sites_own_id_is_used(tags, expected):
    assert read(pgn(**tags) * 2).ids == [expected] * 2


@pytest.mark.parametrize(
    "tags",
    [
        {"Site": "?"},
        {"Site": "https://lichess.org/training"},
        {"Site": "https://lichess.org/study/NlFMirvk/pSLzeUlq"},
        {"GameURL": "https://lichess.org/broadcast/open/round-6/yvvDsV7k"},
        {"Event": "Rated Blitz tournament https://lichess.org/tournament/abcd1234"},
    ],
)
def test_an_address_that_several_games_share_is_no_id(tags):
    first, second = read(pgn("1. e4 *", **tags) + pgn("1. d4 *", **tags) + pgn()).ids[:2]
    assert first != second
    assert len(first) == 32


def test_a_hashed_id_ignores_formatting_but_not_players_or_moves():
    copies = [
        pgn("1. e4 e5 2. Nf3 1-0"),
        pgn("e2e4 { ! } e7e5\n♘f3 $1 1-0", Site="?", Date="????.??.??", Result="1-0", ECO="C40"),
    ]
    others = [pgn("1. e4 e5 2. Nc3 1-0"), pgn("1. e4 e5 2. Nf3 1-0", White="Cy"), pgn("1. e5 *")]
    first, second, *rest = read("".join(copies + others)).ids
    assert first == second
    assert len({first, *rest}) == 4


def test_a_games_text_hash_does_not_depend_on_its_place():
    text = lichess(1)
    hashes = read(text + "A title\n" + text + text.replace("\n", "\r\n") + text.strip())
    assert len(set(hashes.candidates["text_hash"].to_pylist())) == 1
    assert hashes.tally.seen == 4

import pytest

from plymill.base.errors import UsageError
from plymill.pipeline.lake.state import LakeState
from plymill.schemas.analysis import Analysis, EngineIdentity
from plymill.workers.engine.install import STOCKFISH
from plymill.workers.passes.presets import Search

ENGINE = EngineIdentity("Stockfish 15.1", "nn-ad9b42354671.nnue", "621eba6e5c05")


@pytest.mark.parametrize(
    ("choice", "name"),
    [
        ({"preset": "bulk"}, "stockfish-15.1-bulk-dbdaf891"),
        ({"preset": "fine"}, "stockfish-15.1-fine-00e9613d"),
        ({"analyse_nodes": 5000}, "stockfish-15.1-analyse-5000-d141c5fc"),
        ({"preset": "quick"}, "stockfish-15.1-quick-0bea64a6"),
        ({}, "stockfish-15.1-standard-cf1b7333"),
        ({"preset": "deep"}, "stockfish-15.1-deep-12275955"),
        ({"nodes": 5000}, "stockfish-15.1-nodes-5000-d4a36c8a"),
        ({"depth": 12}, "stockfish-15.1-depth-12-0dc90d9a"),
    ],
)
def test_names_stay_as_released_so_that_graded_games_are_not_searched_again(choice, name):
    assert Search(**choice).analysis(ENGINE).name == name


def test_the_presets_of_stockfish_17_keep_their_names():
    names = [Search(preset).analysis(STOCKFISH).name for preset in ("bulk", "fine")]
    assert names == ["stockfish-17.1-bulk-a0977c07", "stockfish-17.1-fine-ba895b17"]


def test_a_presets_word_means_it_rather_than_its_tuned_form():
    names = ["stockfish-15.1-bulk-tuned-0123abcd", "stockfish-15.1-bulk-dbdaf891"]
    state = LakeState(analyses={name: Analysis(name, ENGINE, {}) for name in names})
    assert [state.find_analysis(word).name for word in ("tuned", "bulk")] == names


def test_an_engine_that_searches_differently_makes_another_analysis():
    rebuilt = EngineIdentity(ENGINE.name, ENGINE.network, "0" * 12)
    assert Search().analysis(rebuilt).name != Search().analysis(ENGINE).name


@pytest.mark.parametrize(
    ("choice", "words"),
    [
        ({"preset": "quick", "depth": 8}, "Choose one of"),
        ({"preset": "fast"}, "bulk, fine, quick, standard, deep"),
        ({"nodes": 0}, "--nodes must be"),
        ({"nodes": "5000\nquit"}, "--nodes must be"),
        ({"depth": 246}, "from 1 to 245"),
    ],
)
def test_a_wrong_choice_is_refused_by_name(choice, words):
    with pytest.raises(UsageError, match=words):
        Search(**choice).analysis(ENGINE)

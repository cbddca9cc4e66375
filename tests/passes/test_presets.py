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
        ({"preset": "bulk"}, "stockfish-15.1-bulk-bb047867"),
        ({"preset": "fine"}, "stockfish-15.1-fine-3bfe4068"),
        ({}, "stockfish-15.1-standard-f51da910"),
        ({"preset": "deep"}, "stockfish-15.1-deep-5cb5071c"),
        ({"nodes": 5000}, "stockfish-15.1-nodes-5000-d141c5fc"),
        ({"depth": 12}, "stockfish-15.1-depth-12-0dc90d9a"),
    ],
)
def test_a_search_keeps_the_name_that_papers_cite(choice, name):
    assert Search(**choice).analysis(ENGINE).name == name


def test_the_presets_of_stockfish_17_keep_their_names():
    names = [Search(preset).analysis(STOCKFISH).name for preset in ("bulk", "fine")]
    assert names == ["stockfish-17.1-bulk-3b2e0c77", "stockfish-17.1-fine-d9f9c336"]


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
        ({"preset": "bulk", "depth": 8}, "Choose one of"),
        ({"preset": "quick"}, "bulk, fine, standard, deep, or continue .* --analysis"),
        ({"nodes": 0}, "--nodes must be"),
        ({"nodes": "5000\nquit"}, "--nodes must be"),
        ({"depth": 246}, "from 1 to 245"),
    ],
)
def test_a_wrong_choice_is_refused_by_name(choice, words):
    with pytest.raises(UsageError, match=words):
        Search(**choice).analysis(ENGINE)

"""Identifying an engine by its name, its network and the results of two fixed searches."""

from plymill.base.plaintext import printable
from plymill.schemas.analysis import EngineIdentity, digest
from plymill.workers.engine.search import Limit, UciPosition
from plymill.workers.engine.uci import Engine

# The probe is part of every analysis's name: if it changed, no lake's analysis could continue.
# A level middlegame and a rook ending, since some versions evaluate the two with different code.
_PROBE_POSITIONS = (
    UciPosition("r1bq1rk1/pp2bppp/2n1pn2/3p4/2PP4/2N2N2/PP2BPPP/R1BQ1RK1 w - - 4 9"),
    UciPosition("8/5pk1/R5p1/P6p/7P/6P1/r4PK1/8 b - - 2 41"),
)
_PROBE_LIMIT = Limit(depth=8, nodes=50_000)
_PROBE_HASH_MEGABYTES = 16


def identify(engine: Engine) -> EngineIdentity:
    """Run the probe searches. This clears the engine's hash table."""
    introduction = engine.introduce()
    engine.new_game(hash_megabytes=_PROBE_HASH_MEGABYTES)
    outcomes = []
    for position in _PROBE_POSITIONS:
        result = engine.search(position, _PROBE_LIMIT)
        best = result.best
        outcomes.append([best.score.cp, best.score.mate, best.moves, result.nodes])
    networks = [
        printable(file)
        for option, file in sorted(introduction.defaults.items())
        if option.startswith("EvalFile") and file
    ]
    return EngineIdentity(introduction.name, " ".join(networks) or None, digest(outcomes, 12))

"""Reading the `info` lines that an engine prints while it searches."""

import functools
import re
from collections.abc import Iterator

from plymill.workers.engine.search import (
    LONGEST_MATE,
    MATE,
    Line,
    SearchResult,
    Trace,
    WhiteScore,
)

MOVE = r"[a-h][1-8][a-h][1-8][qrbn]?"

_DEPTHS_KEPT = 3  # enough to tell whether a score has settled
_SCORE = re.compile(r" score (cp|mate) (-?[0-9]{1,9})\b")
_NUMBERS = {
    name: re.compile(rf" {name} ([0-9]{{1,18}})\b")
    for name in ("depth", "seldepth", "multipv", "nodes")
}
_PV = re.compile(rf" pv((?: {MOVE}\b)+)")
_SCORED_INFO = re.compile(
    r" score (?P<score>(?:cp|mate) -?[0-9]{1,9})(?P<bound> [a-z]+bound)?"
    rf".* pv (?P<move>{MOVE})(?P<replies>.*)"
)


def _number(info: str, name: str, default: int) -> int:
    found = _NUMBERS[name].search(info)
    return int(found[1]) if found else default


def _line_sets(answer: list[str], white_to_move: bool) -> Iterator[tuple[list[Line], bool]]:
    """Each set of lines that the engine printed, last first, and whether all are exact."""
    lines: list[Line] = []
    exact = True
    for info in reversed(answer):
        score, pv = _SCORE.search(info), _PV.search(info)
        if not (score and pv and info.startswith("info ")) or info.startswith("info string"):
            continue
        value = int(score[2]) if white_to_move else -int(score[2])
        white_score = WhiteScore(cp=value) if score[1] == "cp" else WhiteScore(mate=value)
        lines.insert(0, Line(white_score, _number(info, "depth", 0), tuple(pv[1].split())))
        exact = exact and "bound" not in info
        if _number(info, "multipv", 1) == 1:
            yield lines, exact
            lines, exact = [], True


def read_result(answer: list[str], white_to_move: bool, wanted: int) -> SearchResult | None:
    """The lines of the last depth at which all are exact.

    A node limit ends a search in mid-depth, with bounds or lines of mixed depths. Earlier output
    of that depth is ignored too: Stockfish prints it only after three seconds, so using it
    would make a result depend on the host's speed.
    """
    line_sets = _line_sets(answer, white_to_move)
    final, exact = next(line_sets, ([], False))
    if not final:
        return None
    finished = [final] if exact and final[0].depth == final[-1].depth else []
    depth = final[0].depth
    for lines, exact in line_sets:
        if exact and len(lines) >= len(final) and lines[-1].depth == lines[0].depth < depth:
            finished.append(lines)
            depth = lines[0].depth
            if len(finished) == _DEPTHS_KEPT:
                break
    # A budget too small to finish depth 1 leaves nothing better than its bound.
    chosen, *earlier = finished or [final]
    return SearchResult(
        lines=tuple(chosen[:wanted]),
        nodes=_nodes(answer),
        earlier=tuple(lines[0].score for lines in earlier),
    )


def read_last_line(answer: list[str], white_to_move: bool) -> SearchResult | None:
    """The engine's last score, even if it is only a bound. python-chess returns the same."""
    lines, _ = next(_line_sets(answer, white_to_move), ([], False))
    return SearchResult(tuple(lines), _nodes(answer)) if lines else None


def _nodes(answer: list[str]) -> int:
    counts = (_number(info, "nodes", 0) for info in reversed(answer))
    return next(filter(None, counts), 0)


def read_trace(answer: str, node_limit: int) -> Trace | None:
    """How a search for a single best line went, from depth to depth.

    An `info` line that is printed at the node limit is from a depth that was cut off. Its score is
    used, but its depth does not count as finished: Stockfish may just repeat the previous score.
    """
    infos = list(_SCORED_INFO.finditer(answer))
    if not infos:  # UCI does not say that the moves come last, so move them there
        reordered = re.sub(f"{_PV.pattern}(.*)", r"\2 pv\1", answer)
        infos = list(_SCORED_INFO.finditer(reordered))
    if not infos:
        return None
    last = infos.pop()
    # Stockfish prints bounds in mid-search only after three seconds, so only on a slow host.
    earlier = [info for info in infos if not info["bound"]]
    nodes = _number(_whole_line(last), "nodes", node_limit)
    finished: re.Match[str] | None = last
    if nodes >= node_limit or last["bound"]:
        finished = earlier[-1] if earlier else None
    if finished and _is_mated(last) and not _is_mated(finished):
        last = finished  # the moves that were not reached may escape the mate
    first = earlier[0] if earlier else last
    # If fewer than three depths came before the last, the first stands in for the missing ones.
    third, second, previous = (first, first, first, *earlier[-3:])[-3:]
    replies = last["replies"].split()
    # A line that ends in a bound has only its first move, so use the previous depth's replies.
    if not last["replies"] and previous["move"] == last["move"]:
        replies = previous["replies"].split()
    finished_line = _whole_line(finished) if finished else ""
    return Trace(
        score=_value(last["score"]),
        score_1=_value(previous["score"]),
        score_2=_value(second["score"]),
        score_3=_value(third["score"]),
        first_score=_value(first["score"]),
        bound=_bound_direction(last["bound"]),
        depth=_number(finished_line, "depth", 0),
        selective_depth=_number(finished_line, "seldepth", 0),
        nodes=nodes,
        line_length=1 + len(replies),
        best_move=last["move"],
        best_reply=replies[0] if replies else "",
        earlier_moves=(previous["move"], second["move"], third["move"]),
    )


def _is_mated(info: re.Match[str]) -> bool:
    return _value(info["score"]) < LONGEST_MATE - MATE


def _bound_direction(bound: str | None) -> int:
    if not bound:
        return 0
    return 1 if "lower" in bound else -1


def _whole_line(info: re.Match[str]) -> str:
    start = info.string.rfind("\n", 0, info.start()) + 1
    return info.string[start : info.end()]


@functools.lru_cache(maxsize=4096)
def _value(score: str) -> int:
    """A score such as `cp 31` or `mate -2`, as a number on the scale of a `Trace`."""
    unit, number = score.split()
    if unit == "cp":
        return max(-MATE // 2, min(MATE // 2, int(number)))
    moves = max(1 - LONGEST_MATE, min(LONGEST_MATE - 1, int(number)))
    return (MATE if moves > 0 else -MATE) - moves

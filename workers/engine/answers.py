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
# A score, its bound, the first move of its line, and the moves after that.
_REPORT = re.compile(rf" score ((?:cp|mate) -?[0-9]{{1,9}})( [a-z]+bound)?.* pv ({MOVE})(.*)")


def _number(info: str, name: str, default: int) -> int:
    found = _NUMBERS[name].search(info)
    return int(found[1]) if found else default


def _reports(answer: list[str], white_to_move: bool) -> Iterator[tuple[list[Line], bool]]:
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

    A node limit ends a search in mid-depth, with bounds or lines of mixed depths. Earlier reports
    of that depth are passed over too: Stockfish prints them only after three seconds, so using
    them would make a result depend on the host's speed.
    """
    reports = _reports(answer, white_to_move)
    final, exact = next(reports, ([], False))
    if not final:
        return None
    finished = [final] if exact and final[0].depth == final[-1].depth else []
    depth = final[0].depth
    for lines, exact in reports:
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
    """Whatever the engine said last, bound or not, which is what python-chess reports."""
    lines, _ = next(_reports(answer, white_to_move), ([], False))
    return SearchResult(tuple(lines), _nodes(answer)) if lines else None


def _nodes(answer: list[str]) -> int:
    counts = (_number(info, "nodes", 0) for info in reversed(answer))
    return next(filter(None, counts), 0)


def read_trace(answer: str, node_limit: int) -> Trace | None:
    """The course of a search with one line.

    A report made at the node limit is of a depth that was cut off. Its score is used, but its
    depth does not count as finished: Stockfish may just repeat the score of the depth before.
    """
    reports = list(_REPORT.finditer(answer))
    if not reports:  # UCI does not say that the moves come last
        reports = list(_REPORT.finditer(re.sub(f"{_PV.pattern}(.*)", r"\2 pv\1", answer)))
    if not reports:
        return None
    last = reports.pop()
    # Stockfish prints bounds in mid-search only after three seconds, so only on a slow host.
    before = [report for report in reports if not report[2]]
    nodes = _number(_whole_line(last), "nodes", node_limit)
    finished = last if nodes < node_limit and not last[2] else before[-1] if before else None
    if finished and _value(last[1]) < LONGEST_MATE - MATE <= _value(finished[1]):
        last = finished  # the moves that were not reached may escape the mate
    first = before[0] if before else last
    third, second, previous = (first, first, first, *before[-3:])[-3:]
    score, bound, move, rest = last.groups()
    # A line that ends in a bound is cut short.
    replies = (rest or (previous[4] if previous[3] == move else "")).split()
    finished_line = _whole_line(finished) if finished else ""
    return Trace(
        _value(score),
        _value(previous[1]),
        _value(second[1]),
        _value(third[1]),
        _value(first[1]),
        (1 if "lower" in bound else -1) if bound else 0,
        _number(finished_line, "depth", 0),
        _number(finished_line, "seldepth", 0),
        nodes,
        1 + len(replies),
        move,
        replies[0] if replies else "",
        (previous[3], second[3], third[3]),
    )


def _whole_line(report: re.Match[str]) -> str:
    return report.string[report.string.rfind("\n", 0, report.start()) + 1 : report.end()]


@functools.lru_cache(maxsize=4096)
def _value(score: str) -> int:
    unit, number = score.split()
    if unit == "cp":
        return max(-MATE // 2, min(MATE // 2, int(number)))
    moves = max(1 - LONGEST_MATE, min(LONGEST_MATE - 1, int(number)))
    return (MATE if moves > 0 else -MATE) - moves

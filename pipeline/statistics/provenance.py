"""Where the figures came from: what a paper's methods section needs."""

import importlib.metadata
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from plymill.pipeline.query.script import Scope
from plymill.pipeline.statistics.sample import Games, Question
from plymill.schemas.analysis import Analysis
from plymill.schemas.method import Method
from plymill.schemas.records import Run


@dataclass(frozen=True)
class Provenance:
    version: str  # of plymill
    source_commit: str | None
    lake_commit: int
    analysis: Analysis
    runs: tuple[Run, ...]
    methods: tuple[Method, ...]
    book: str | None  # the digest of a book other than the bundled one
    question: Question
    counts: Games


def provenance_of(scope: Scope, question: Question, games: Games, lake_commit: int) -> Provenance:
    snapshot = scope.snapshot
    return Provenance(
        version=importlib.metadata.version("plymill"),
        source_commit=_source_commit(),
        lake_commit=lake_commit,
        analysis=snapshot.analyses[0],
        runs=tuple(snapshot.runs),
        methods=tuple(scope.methods),
        book=scope.book.digest if scope.book else None,
        question=question,
        counts=games,
    )


def _source_commit() -> str | None:
    """Known for a checkout, and for an install from a git address."""
    checkout = Path(__file__).resolve().parents[2]
    if (checkout / ".git").exists():
        describe = ["git", "-C", str(checkout), "describe", "--always", "--dirty", "--abbrev=12"]
        try:
            return subprocess.run(describe, capture_output=True, text=True).stdout.strip() or None
        except OSError:
            return None
    origin = importlib.metadata.distribution("plymill").read_text("direct_url.json") or "{}"
    commit: str | None = json.loads(origin).get("vcs_info", {}).get("commit_id")
    return commit

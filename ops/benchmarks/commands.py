"""The CPU time of every command and Python function on one lake, beside another checkout.

    python -m ops.benchmarks.commands LAKE [NAME...] [--skip NAME...] [--beside CHECKOUT]

A NAME such as `export` chooses each case that begins with it, and `plymill.` all the functions.
A command's time includes starting Python and its imports. A function's time is that of the call.

The lake is left as it is: each case gets a copy beside it, made of hard links, and an export
needs about as much room again. For `--beside`, the older checkout must be able to read the lake.
`engine.py` and `cluster.py` time the commands that search, and `worker`.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ops.benchmarks.measure import PLYMILL, Measured, hardware, measure

CHECKOUT = Path(__file__).parents[2]

# Each runs in a new folder that has `lake`, and `games.pgn` with one player's games.
COMMANDS = {
    "help": "--help",
    "doctor": "doctor --lake lake",
    "engine list": "engine list",
    "methods": "methods list",
    "sensitivity": "sensitivity",
    "grade embedded": "grade games.pgn --evals embedded --lake new",
    "grade dry-run": "grade games.pgn --evals embedded --lake new --dry-run",
    "nightly": "nightly night.toml --lake new",
    "refresh": "refresh games.pgn --lake lake",
    "sql": "sql 'SELECT 1' --lake lake",
    "sql players": "sql 'FROM players ORDER BY acpl LIMIT 10' --lake lake",
    "sql moves": "sql 'SELECT phase, avg(win_loss) FROM moves GROUP BY 1' --lake lake",
    "sql method_scores": "sql \"SELECT avg(accuracy) FROM method_scores('gchess')\" --lake lake",
    "sql method_phases": "sql \"SELECT avg(accuracy) FROM method_phases('lichess')\" --lake lake",
    "views": "views --lake lake",
    "game": "game {game} --lake lake",
    "game html": "game {game} --lake lake --output game.html",
    "drills": "drills --lake lake",
    "player": "player {busiest} --lake lake",
    "estimate": "estimate acpl --by speed --lake lake",
    "estimate moves": "estimate cp_loss --of moves --by lichess_phase --lake lake",
    "compare": "compare --lake lake",
    "compare table": "compare --table correlations --lake lake",
    "calibrate": "calibrate --lake lake",
    "report": "report --lake lake --output report.html",
    "fit": "fit --lake lake --output fitted.toml",
    "fidelity": "fidelity --lake lake --analysis {first} --reference {last}",
    "status": "status --lake lake",
    "analyses": "analyses --lake lake",
    "verify": "verify --lake lake",
    "compact": "compact --lake lake",
    "export all": "export --lake lake --output new",
    "export player": "export --lake lake --output new --player {busiest}",
    "export pseudonymised": "export --lake lake --output new --pseudonymise",
    "export pgn": "export --lake lake --output new.pgn.zst",
    "delete usual": "delete --lake lake --yes --player {usual}",
    "delete busiest": "delete --lake lake --yes --player {busiest}",
    "delete game": "delete --lake lake --yes --game {game}",
    "delete until": "delete --lake lake --yes --until {last_day}",
    "undelete": "undelete --lake lake --player {usual}",
}
# The arguments of each function of `plymill`.
FUNCTIONS = {
    "grade": "'games.pgn', 'new', evals='embedded'",
    "connect": "'lake'",
    "game": "'lake', {game!r}",
    "drills": "'lake'",
    "player": "'lake', {busiest!r}",
    "estimate": "'lake', 'acpl', by='speed'",
    "compare": "'lake'",
    "calibrate": "'lake'",
    "report": "'lake'",
    "fit": "'lake', output='fitted.toml'",
    "fidelity": "'lake', {first!r}, reference={last!r}",
    "export": "'lake', 'new'",
    "delete": "'lake', players={usual!r}",
    "undelete": "'lake', players={usual!r}",
}
# These cases need another to have run on their lake. Its time does not count.
_AFTER = {"undelete": "delete usual", "plymill.undelete": "delete usual"}
_NIGHT = '[[source]]\nfolder = "dumps"\n\n[[grade]]\nevals = "embedded"\n'
# It prints the seconds before the call, which are then taken off.
_CALL = """
import time, plymill
function = plymill.{name}
print(time.process_time(), flush=True)
function({arguments})
"""
_EXAMPLES = """
    WITH ranked AS (SELECT player, games FROM players WHERE player NOT LIKE '-%')
    SELECT
        (SELECT player FROM ranked ORDER BY games DESC, player LIMIT 1) AS busiest,
        (SELECT player FROM ranked ORDER BY abs(games - 20), player LIMIT 1) AS usual,
        count(*) AS games, min(game_id) AS game, max(date)::VARCHAR AS last_day,
        min(analysis) AS first, max(analysis) AS last
    FROM games
"""


def cases(examples: Mapping[str, str]) -> dict[str, list[list[str]]]:
    """Return each case's command lines, by its name. Only the last of them is timed."""
    commands = {
        name: [*PLYMILL, *(word.format(**examples) for word in shlex.split(line))]
        for name, line in COMMANDS.items()
    }
    for name, arguments in FUNCTIONS.items():
        script = _CALL.format(name=name, arguments=arguments.format(**examples))
        commands[f"plymill.{name}"] = [sys.executable, "-c", script]
    return {
        name: [commands[_AFTER[name]], command] if name in _AFTER else [command]
        for name, command in commands.items()
    }


def run(commands: list[list[str]], checkout: Path, lake: Path, dump: Path) -> Measured | str:
    """Measure a case on a copy of the lake. If it fails, return its last message instead."""
    with (
        tempfile.TemporaryDirectory(dir=lake.parent) as name,
        tempfile.TemporaryFile("w+") as errors,
    ):
        folder = Path(name)
        # A lake's files never change, so links to them are a copy.
        shutil.copytree(lake, folder / "lake", copy_function=os.link)
        (folder / "dumps").mkdir()
        for place in (folder, folder / "dumps"):
            shutil.copy2(dump, place)
        (folder / "night.toml").write_text(_NIGHT)
        # Python must keep its bytecode, or each start would compile the checkout again.
        variables = os.environ | {"PYTHONPATH": str(checkout), "PYTHONDONTWRITEBYTECODE": ""}
        try:
            for command in commands:
                cost = measure(command, cwd=folder, env=variables, stderr=errors)
        except subprocess.CalledProcessError:
            errors.seek(0)
            return errors.read().strip().rpartition("\n")[2]
    if "-c" in command:
        before = float(cost.output.split()[0])
        return replace(cost, cpu_seconds=cost.cpu_seconds - before)
    return cost


def fastest(costs: list[Measured | str]) -> Measured | str:
    measured = [cost for cost in costs if isinstance(cost, Measured)]
    return min(measured, key=lambda cost: cost.cpu_seconds) if measured else costs[0]


def line(name: str, own: Measured | str, other: Measured | str | None = None) -> str:
    if isinstance(own, str):
        return f"{name:22} fails: {own[:90]}"
    text = f"{name:22}{own.cpu_seconds:8.2f}{own.wall_seconds:8.2f}{own.peak_megabytes:7.0f}"
    if isinstance(other, Measured):
        text += f"{other.cpu_seconds:9.2f}{other.wall_seconds:8.2f}"
        return f"{text}{other.cpu_seconds / own.cpu_seconds:7.2f}"
    return f"{text}  the other fails: {other[:50]}" if other else text


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("lake", type=Path)
    parser.add_argument("names", nargs="*", default=[""], metavar="NAME")
    parser.add_argument("--skip", nargs="+", default=[], metavar="NAME")
    parser.add_argument("--beside", type=Path, metavar="CHECKOUT")
    parser.add_argument("--rounds", type=int, default=1, help="of each case; the fastest counts")
    given = parser.parse_args()
    lake = given.lake.resolve()
    checkouts = [CHECKOUT, *([given.beside.resolve()] if given.beside else [])]
    # All work is done by other processes, since a child's peak memory starts from that of this one.
    flags = ["--lake", lake, "--analysis", "all", "--format", "json"]
    [examples] = json.loads(measure([*PLYMILL, "sql", _EXAMPLES, *flags]).output)
    chosen = {
        name: commands
        for name, commands in cases(examples).items()
        if name.startswith(tuple(given.names)) and not name.startswith(tuple(given.skip))
    }
    if not chosen:
        parser.error(f"No case has that name. Choose from: {', '.join(cases(examples))}.")
    print(f"{examples['games']:,} games, on {hardware()}. Over 1, this checkout is faster.")
    other = f"{'other':>9}{'wall':>8}{'ratio':>7}" if given.beside else ""
    print(f"{'':22}{'CPU-s':>8}{'wall':>8}{'MB':>7}{other}")
    with tempfile.TemporaryDirectory() as folder:
        dump = Path(folder, "games.pgn")
        choice = ["--analysis", examples["first"], "--player", examples["busiest"]]
        measure([*PLYMILL, "export", "--lake", lake, "--output", dump, *choice])
        os.utime(dump, (0, 0))  # or `nightly` would wait for the file to stop growing
        for name, commands in chosen.items():
            # The checkouts take turns, since the machine's speed drifts.
            rounds = [
                [run(commands, checkout, lake, dump) for checkout in checkouts]
                for _ in range(given.rounds)
            ]
            costs = [fastest(list(own)) for own in zip(*rounds, strict=True)]
            print(line(name, *costs), flush=True)


if __name__ == "__main__":
    main()

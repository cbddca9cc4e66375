"""The engine benchmark's results, level by level, from `plymill fidelity`."""

import json
from pathlib import Path
from typing import Any

import msgspec

import plymill
from ops.benchmarks.engine_chart import Figures, draw
from ops.benchmarks.engine_lake import Call, finished_calls, gather
from ops.benchmarks.measure import hardware
from plymill.studies.selection.search_error import MeasuredError, search_digest

LEVELS = ("amateurs", "masters", "champions")
MATCHES = (("bulk", "depth-12"), ("fine", "depth-12"), ("standard", "depth-16"))
MEASURES = {
    "accuracy_error": 2,
    "accuracy_bias": 2,
    "acpl_error": 2,
    "acpl_bias": 2,
    "move_loss_error": 2,
    "blunder_recall": 2,
    "blunder_f1": 3,
    "any_error_f1": 3,
}  # and their decimals

# A search that pulled the sides toward each other would give the stronger one the larger bias.
_UNEQUAL_SIDES = """
    WITH biases AS (
        SELECT ours.analysis, game_id, rating > opponent_rating AS is_stronger,
            true_acpl, ours.acpl - true_acpl AS bias
        FROM player_games AS ours
        JOIN (
            SELECT game_id, color, acpl AS true_acpl FROM player_games WHERE analysis = 'embedded'
        ) USING (game_id, color)
        WHERE ours.analysis <> 'embedded' AND abs(rating - opponent_rating) >= 250
    )
    SELECT analysis, count(*) AS games,
        round(avg(s.true_acpl), 1) AS stronger_acpl, round(avg(w.true_acpl), 1) AS weaker_acpl,
        round(avg(s.bias), 2) AS stronger_bias, round(avg(w.bias), 2) AS weaker_bias,
        round(avg(s.bias - w.bias), 2) AS pull,
        round(1.96 * stddev(s.bias - w.bias) / sqrt(count(*)), 2) AS margin
    FROM (FROM biases WHERE is_stronger) AS s
    JOIN (FROM biases WHERE NOT is_stronger) AS w USING (analysis, game_id)
    GROUP BY analysis ORDER BY analysis
"""


def fidelity(lake: Path, analysis: str, baseline: str | None = None) -> Figures:
    rows = plymill.fidelity(lake, [analysis], reference="embedded", baseline=baseline).table
    return {row["measure"]: row for row in rows.to_pylist() if row["analysis"] == analysis}


def print_table(columns: dict[str, Figures], keys: tuple[str, str, str]) -> None:
    def line(*cells: object) -> None:
        print("|", " | ".join(map(str, cells)), "|")

    def cell(row: dict[str, Any], decimals: int) -> str:
        sign = "+" if keys[0] == "difference" or row["measure"].endswith("bias") else ""
        value, low, high = (
            f"{row[k]:{sign}.{decimals}f}" if row[k] is not None else "-" for k in keys
        )
        return f"{value} ({low} to {high})"

    print()
    line("", "games", *MEASURES, "nodes_per_ply", "cpu_ms_per_ply")
    line(*["---"] * (len(MEASURES) + 4))
    for name, figures in columns.items():
        cells = (cell(figures[measure], decimals) for measure, decimals in MEASURES.items())
        nodes, cpu = (figures[cost]["value"] for cost in ("nodes_per_ply", "cpu_ms_per_ply"))
        line(name, figures["acpl_bias"]["games"], *cells, f"{nodes:,.0f}", f"{cpu:.2f}")


def report_level(folder: Path) -> tuple[dict[str, Figures], list[MeasuredError]]:
    lake = gather(folder)
    calls = [call for call in finished_calls(folder) if call.contender != "embedded"]
    results = {call.contender: fidelity(lake, call.contender) for call in calls}
    print(f"\n## {folder.name}")
    print_table(results, ("value", "low", "high"))
    matches = [*MATCHES, *((call.search, call.contender) for call in calls if call.suffix)]
    paired = {
        f"{ours} minus {other}": fidelity(lake, ours, other)
        for ours, other in matches
        if ours in results and other in results
    }
    print_table(paired, ("difference", "difference_low", "difference_high"))
    print()
    for call in calls:
        if (stats := json.loads(call.stats.read_text()))["engine_cpu"]:
            share = stats["engine_cpu"] / stats["cpu"]
            print(f"{call.contender} spends {share:.0%} of its CPU inside Stockfish.")
    with plymill.connect(lake, "all") as connection:
        if len(unequal := connection.sql(_UNEQUAL_SIDES)):
            print("ACPL's bias where the ratings differ by 250 or more:")
            unequal.show(max_width=200)
        by_analysis = "SELECT analysis, avg(acpl) FROM player_games GROUP BY analysis"
        acpls = dict(connection.sql(by_analysis).fetchall())
    return results, [_error(c, results[c.contender], acpls[c.contender]) for c in calls]


def _error(call: Call, figures: Figures, acpl: float) -> MeasuredError:
    analysis = call.analysis
    return MeasuredError(
        label=analysis.label,
        search=search_digest(analysis.settings),
        engine=analysis.engine.name,
        level=call.level_folder.name,
        games=figures["acpl_bias"]["games"],
        acpl=round(acpl, 1),
        **{
            name: round(figures[name]["value"], 2)
            for name in ("accuracy_error", "acpl_bias", "any_error_f1")
        },
    )


def report(root: Path, chart: Path | None, errors_file: Path | None) -> None:
    print(f"Against the games' own evals, on {hardware()}:")
    found = {folder.name: report_level(folder) for folder in sorted(root.iterdir())}
    levels = [level for level in LEVELS if level in found]
    if chart:
        draw({level: found[level][0] for level in levels}, chart)
    if errors_file:
        rows = (msgspec.json.encode(row).decode() for level in levels for row in found[level][1])
        errors_file.write_text("[\n" + ",\n".join(rows) + "\n]\n")

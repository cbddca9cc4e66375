"""The tables of a fitted method as TOML, with each row on one line and in columns."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import tomli_w

from plymill.schemas.skill import BANDS
from plymill.schemas.strength import TABLES


def strength_toml(section: dict[str, Any]) -> str:
    facts = {key: value for key, value in section.items() if key not in TABLES}
    lines = [
        "",
        "# A game's strength is `start` plus the points of each of the player's moves in all four",
        "# tables, kept within `ratings`. `win` is the mover's win percent before the move.",
        tomli_w.dumps({"strength": facts}).rstrip(),
    ]
    for name, (labels, meaning, columns) in TABLES.items():
        rows = {label: section[name][label] for label in labels}
        lines += _table_lines(f"strength.{name}", meaning, columns, rows)
    return "\n".join([*lines, ""])


def skill_toml(section: dict[str, Any]) -> str:
    facts = {key: value for key, value in section.items() if key not in ("costs", "usual")}
    lines = [
        "",
        "# A move's skill is the usual cost in its situation, minus the cost of its own loss. The",
        "# usual cost is `mean_cost` times a factor from each table of `usual`. Its own cost is",
        "# the sum of a number from each table of `costs`. Evals are the mover's, before the move.",
        tomli_w.dumps({"skill": facts}).rstrip(),
    ]
    least_losses = [label.split()[0] for label in BANDS["loss"].labels]
    for name, rows in section["costs"].items():
        lines += _table_lines(f"skill.costs.{name}", "Centipawns lost, from", least_losses, rows)
    return "\n".join([*lines, "", tomli_w.dumps({"skill": {"usual": section["usual"]}})])


def _table_lines(
    name: str, meaning: str, columns: Sequence[str], rows: Mapping[str, Sequence[float]]
) -> Iterator[str]:
    width = max(map(len, rows)) + 2
    yield ""
    yield f"[{name}]"
    yield f"# {meaning}:".ljust(width + 4) + " ".join(f"{column:>7}" for column in columns)
    for label, values in rows.items():
        numbers = ",".join(f"{value:z7.2f}" for value in values)
        yield f"{json.dumps(label):{width}} = [{numbers}]"

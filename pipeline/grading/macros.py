"""The SQL macros that hold the methods' parameters and formulas."""

import json
import statistics
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from plymill.base.sqltext import quoted, read_sql, render_sql
from plymill.pipeline.grading.catalog import built_in_skill
from plymill.schemas.method import Method
from plymill.schemas.skill import BANDS, COST_TABLES, TYPICAL_MOVES, USUAL_TABLES, Skill
from plymill.schemas.strength import Strength


def _parameter_macros(methods: Sequence[Method]) -> Iterator[str]:
    """One macro for each key of a method file, such as `_curve_slope(m)`."""
    unknown = f". Choose from {', '.join(m.name for m in methods)}, or add one with --method-file."
    message = f"concat('There is no method ', m, {quoted(unknown)})"
    yield f"CREATE MACRO _no_method(m) AS error({message});"
    for section, keys in replace(methods[0], strength=None, skill=None).parameters.items():
        for key in keys:
            values = {m.name: _literal(getattr(getattr(m, section), key)) for m in methods}
            # Each use expands the macro, so short ones bind faster. So only a few check the name.
            if key in ("slope", "mate_cp", "measure"):
                usual = "_no_method(m)"
            else:
                usual = statistics.mode(values.values())
            branches = "".join(
                f"WHEN {quoted(name)} THEN {value} "
                for name, value in values.items()
                if value != usual
            )
            body = f"CASE m {branches}ELSE {usual} END" if branches else usual
            yield f"CREATE MACRO _{section}_{key}(m) AS {body};"


def _strength_macros(methods: Sequence[Method]) -> Iterator[str]:
    fitted = {quoted(method.name): method.strength for method in methods if method.strength}
    values: dict[str, Callable[[Strength], object]] = {
        "start": lambda fit: _literal(float(fit.start)),
        "lowest": lambda fit: _literal(float(fit.ratings[0])),
        "highest": lambda fit: _literal(float(fit.ratings[1])),
        # As one text, since a list of 1,452 literals is slow to parse wherever it is expanded.
        "hundredths": lambda fit: f"'{[round(100 * points) for points in fit.points]}'::INTEGER[]",
    }
    for key, value in values.items():
        branches = "".join(f"WHEN {name} THEN {value(fit)} " for name, fit in fitted.items())
        nothing = "NULL::INTEGER[]" if key == "hundredths" else "NULL::DOUBLE"
        body = f"CASE m {branches}END" if fitted else nothing
        yield f"CREATE MACRO _strength_{key}(m) AS {body};"


def _skill_macros(methods: Sequence[Method]) -> Iterator[str]:
    """One macro for each table, such as `_skill_usual_color(m)`, and then the formulas."""
    own = {quoted(method.name): _skill_values(method.skill) for method in methods if method.skill}
    built_in = built_in_skill().skill
    assert built_in
    for key, usual in _skill_values(built_in).items():
        branches = "".join(f"WHEN {name} THEN {values[key]} " for name, values in own.items())
        body = f"CASE m {branches}ELSE {usual} END" if own else usual
        yield f"CREATE MACRO _skill_{key}(m) AS {body};"
    yield render_sql(
        "schemas/sql/skill.sql",
        bands=BANDS,
        cost_tables=COST_TABLES,
        usual_tables=USUAL_TABLES,
        typical_moves=TYPICAL_MOVES,
    )


def _skill_values(model: Skill) -> dict[str, str]:
    lists = {f"costs_{table}": model.cost_list(table) for table in COST_TABLES}
    lists |= {f"usual_{table}": model.usual_list(table) for table in USUAL_TABLES}
    values = {key: f"'{numbers}'::DOUBLE[]" for key, numbers in lists.items()}
    return values | {"mean_cost": _literal(float(model.mean_cost))}


def _literal(value: str | float | None) -> str:
    if isinstance(value, float):  # without an exponent, DuckDB would read a DECIMAL
        return repr(value) if "e" in repr(value) else f"{value}e0"
    return quoted(value) if isinstance(value, str) else json.dumps(value)


def macro_script(methods: Sequence[Method]) -> str:
    """The statements that define the methods' parameters and every formula."""
    return "\n".join(
        [
            *_parameter_macros(methods),
            *_strength_macros(methods),
            "",
            *map(read_sql, ("formulas", "grading", "steps")),
            *_skill_macros(methods),
            "",
            *map(read_sql, ("scoring", "strength")),
        ]
    )

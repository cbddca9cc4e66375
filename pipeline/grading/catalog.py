"""The built-in methods, and reading and writing method files."""

import functools
import os
import re
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import msgspec
import tomli_w

from plymill.base.assets import read_asset
from plymill.base.checking import did_you_mean
from plymill.base.errors import UsageError
from plymill.base.tomlfile import read_toml
from plymill.pipeline.grading.fitted_tables import skill_toml, strength_toml
from plymill.schemas.method import Method

BUILT_IN_NAMES = ("lichess", "chessanalysis", "gchess", "chessblood", "pawnbook", "mq")
SKILL = "skill"  # a metric of every lake, which scores the losses of `lichess`
_RESERVED_NAMES = (*BUILT_IN_NAMES, SKILL)


@functools.cache
def built_in_methods() -> tuple[Method, ...]:
    methods: list[Method] = []
    for name in BUILT_IN_NAMES:
        methods.append(_parse(tomllib.loads(read_asset(f"schemas/methods/{name}.toml")), methods))
    return tuple(methods)


@functools.cache
def built_in_skill() -> Method:
    """The file that `plymill fit --skill` wrote. Lakes store its scores, so it never changes."""
    return _parse(tomllib.loads(read_asset("schemas/methods/skill.toml")), built_in_methods())


def load_methods(files: Iterable[str | os.PathLike[str]] = ()) -> tuple[Method, ...]:
    """The built-in methods, then those of `files`. A file may extend any method before it."""
    methods = list(built_in_methods())
    for file in map(Path, files):
        method = _read(file, methods)
        if method in methods[len(BUILT_IN_NAMES) :]:  # one file, given twice
            continue
        if method.name in {*_RESERVED_NAMES, *(other.name for other in methods)}:
            raise UsageError(
                f"The method file {file} is named '{method.name}', as another method is. "
                "Give it a `name` of its own."
            )
        methods.append(method)
    return tuple(methods)


def find_method(name: str, methods: Sequence[Method]) -> Method:
    for method in methods:
        if method.name == name:
            return method
    raise UsageError(
        f"There is no method '{name}'. Choose from {', '.join(m.name for m in methods)}, "
        "or add your own with --method-file."
    )


def choose_method(name: str | None, methods: Sequence[Method]) -> Method:
    """What `--method` means: without a name, the last of the user's own, or else `lichess`."""
    if name == SKILL:
        return methods[0]  # whose losses it scores
    if name:
        return find_method(name, methods)
    return methods[-1] if len(methods) > len(BUILT_IN_NAMES) else methods[0]


def name_for_file(file: Path) -> str:
    """A method's name for this file: the file's own name, if that is valid."""
    name = re.sub(r"[^a-z0-9]+", "_", file.stem.lower()).strip("_")
    if not name[:1].isalpha() or name in _RESERVED_NAMES:
        name = f"fitted_{name}"
    return name[:40].rstrip("_")


def method_toml(method: Method) -> str:
    """A method file with every key, which reads back as `method`."""
    sections = {
        name: {key: False if value is None else value for key, value in section.items()}
        for name, section in method.parameters.items()
    }
    fitted = ""
    if method.strength:
        fitted = strength_toml(sections.pop("strength"))
    elif method.skill:
        fitted = skill_toml(sections.pop("skill"))
    return (
        tomli_w.dumps({"name": method.name, "description": method.description} | sections) + fitted
    )


def _read(file: Path, known: Sequence[Method]) -> Method:
    document = read_toml(file)
    try:
        if not document:
            raise ValueError("it is empty")
        name = re.sub(r"[- .]", "_", file.stem.lower())
        return _parse({"name": name, "description": ""} | document, known)
    except ValueError as error:
        cause = str(error).rstrip(".")
        raise UsageError(
            f"Cannot use the method file {file}: {cause}{'' if cause.endswith('?') else '.'} "
            "`plymill methods show lichess` prints a file with every key."
        ) from error


def _parse(document: dict[str, Any], known: Sequence[Method]) -> Method:
    """Lay a file's keys over the method that it extends. Raises ValueError."""
    values: dict[str, Any] = {}
    if known:
        bases = {method.name: method for method in known}
        base = document.pop("extends", BUILT_IN_NAMES[0])
        if not isinstance(base, str) or base not in bases:
            raise ValueError(f"`extends` is {base!r}, not one of {', '.join(bases)}")
        values = bases[base].parameters
    _overlay(values, document, Method, "")
    try:
        return msgspec.convert(values, Method)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$.")
        if path == "name`":
            problem = "use up to 40 lower-case letters, digits and underscores, a letter first"
        problem = problem.replace("| null", "| false")
        raise ValueError(
            f"in `{path}, {problem[0].lower()}{problem[1:]}" if path else problem
        ) from error


def _overlay(values: dict[str, Any], changes: dict[str, Any], kind: type, prefix: str) -> None:
    kinds = {field.name: field.type for field in msgspec.structs.fields(kind)}
    for key, value in changes.items():
        if key not in kinds:
            raise ValueError(f"there is no key `{prefix}{key}`.{did_you_mean(key, _all_keys())}")
        options = get_args(kinds[key])
        if isinstance(value, dict) and hasattr(kinds[key], "__struct_fields__"):
            _overlay(values.setdefault(key, {}), value, kinds[key], f"{key}.")
        elif get_origin(kinds[key]) is Literal and value not in options:
            raise ValueError(f"`{prefix}{key}` is {value!r}, not one of {', '.join(options)}")
        else:
            values[key] = None if value is False and type(None) in options else value


def _all_keys() -> dict[str, str]:
    """Each key's own name, and its name with its section."""
    paths = {"extends": "extends"}
    for field in msgspec.structs.fields(Method):
        paths[field.name] = field.name
        for name in getattr(field.type, "__struct_fields__", ()):
            paths[name] = f"{field.name}.{name}"
    return paths

"""The settings file: defaults for flags. The `PLYMILL_*` variables override them."""

from collections.abc import Iterator
from pathlib import Path

import click

from plymill.base.checking import did_you_mean
from plymill.base.errors import UsageError
from plymill.base.tomlfile import read_toml

DEFAULT_FILE = Path("plymill.toml")


def _key(flag: click.Parameter) -> str:
    return flag.opts[0].lstrip("-").replace("-", "_")


def _settable(command: click.Command) -> Iterator[click.Parameter]:
    yield from (flag for flag in command.params if flag.envvar and flag is not OPTION)
    for subcommand in getattr(command, "commands", {}).values():
        yield from _settable(subcommand)


def _apply(context: click.Context, _option: click.Parameter, file: Path | None) -> None:
    if file is None and not DEFAULT_FILE.is_file():
        return
    file = file or DEFAULT_FILE
    settings = {key.replace("-", "_"): value for key, value in read_toml(file).items()}
    known = {_key(flag) for flag in _settable(context.find_root().command)}
    if unknown := settings.keys() - known:
        key = min(unknown)
        guess = did_you_mean(key, known)
        raise UsageError(f"{file} has a setting '{key}' that no command takes.{guess}")
    context.default_map = {}
    for flag in _settable(context.command):
        value = settings.get(_key(flag))
        if flag.name and value is not None:
            needs_list = flag.multiple and not isinstance(value, list)
            context.default_map[flag.name] = [value] if needs_list else value


OPTION: click.Option = click.Option(
    ["--settings"],
    type=click.Path(dir_okay=False, path_type=Path),
    envvar="PLYMILL_SETTINGS",
    is_eager=True,
    expose_value=False,
    callback=_apply,
    help=f"A TOML file of defaults for flags. Default: ./{DEFAULT_FILE}, if there is one.",
)

"""How a field of a struct is declared to be an option that users can set.

    min_plies: Annotated[int | None, Option("At least N half-moves.")] = None

That gives the flag `--min-plies N` with its help, the Python keyword and nightly key `min_plies`,
and the flag in a study's `repeat.sh`. The field's type decides what kind of flag it is.
"""

import functools
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import msgspec


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str | None = None  # the value's name in `--help`; a whole number is N by default
    flag: str | None = None  # if it is not the field's name with hyphens
    opposite: str | None = None  # the flag for False, if it is not the flag with `no-` in front
    choices: tuple[str, ...] = ()  # for the flag of a field that is a plain `str`
    minimum: int | None = None  # for the flag; a whole number starts at 0 by default
    lower_bound: str | None = None  # the field that begins the range which this field ends
    is_path: bool = False
    is_setting: bool = False  # a PLYMILL_* variable or the settings file can give it too
    refuses_repeats: bool = False  # otherwise the last of a repeated flag wins


@dataclass(frozen=True)
class OptionField:
    """A field that has an Option, and what follows from its name and type."""

    name: str
    option: Option
    value_type: type  # of one value: bool, int, float, str or date
    choices: tuple[str, ...]
    is_list: bool
    is_optional: bool  # it may be None

    @property
    def flag(self) -> str:
        return self.option.flag or flag_for(self.name)

    @property
    def opposite_flag(self) -> str:
        return self.option.opposite or f"--no-{self.flag.removeprefix('--')}"

    @property
    def metavar(self) -> str | None:
        return self.option.metavar or ("N" if self.value_type is int else None)

    @property
    def is_count(self) -> bool:
        return self.option.minimum == 1


def flag_for(name: str) -> str:
    return f"--{name.replace('_', '-')}"


@functools.cache
def options_of(*structs: type[msgspec.Struct]) -> dict[str, OptionField]:
    """The options of these structs by name, in the order of their fields."""
    fields = {}
    for struct in structs:
        for name, annotation in get_type_hints(struct, include_extras=True).items():
            for note in getattr(annotation, "__metadata__", ()):
                if isinstance(note, Option):
                    fields[name] = _option_field(name, annotation, note)
    return fields


def _option_field(name: str, annotation: Any, option: Option) -> OptionField:
    value_type = _without_notes(annotation)
    is_optional = get_origin(value_type) in (Union, UnionType)
    if is_optional:
        (value_type,) = (_without_notes(t) for t in get_args(value_type) if t is not NoneType)
    is_list = get_origin(value_type) is tuple
    if is_list:
        value_type = get_args(value_type)[0]
    choices = option.choices
    if get_origin(value_type) is Literal:
        value_type, choices = str, get_args(value_type)
    return OptionField(name, option, value_type, choices, is_list, is_optional)


def _without_notes(annotation: Any) -> Any:
    return get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation

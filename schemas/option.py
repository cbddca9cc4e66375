"""How a field of a struct is declared to be an option that users can set.

    min_plies: Annotated[int | None, Option("At least N half-moves.")] = None

That gives the flag `--min-plies N` with its help, the Python keyword `min_plies` with its type and
its checks, and the flag in a study's `repeat.sh`. An option of `grade` is also a nightly key. The
field's type decides what kind of flag it is, and the field's default is the option's.

A command has one struct. A field whose type is another struct brings in that struct's options.
"""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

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
    is_path: bool = False  # the metavar FILE refuses a folder, and DIR refuses a file
    is_setting: bool = False  # a PLYMILL_* variable or the settings file can give it too
    refuses_repeats: bool = False  # otherwise the last of a repeated flag wins
    is_announced: bool = False  # it changes results, so the log says when a setting supplies it
    is_positional: bool = False  # the Python function's signature has it, so it is no **keyword
    other_spelling: str | None = None  # a second flag with the same meaning


@dataclass(frozen=True)
class Shared:
    """Adapts a nested struct to one command. An option that is left out keeps its default.

    study: Annotated[StudyOptions, Shared(without=("book",), help={"seed": "Seed of the peers."})]
    """

    only: tuple[str, ...] = ()  # the struct's own fields to take; by default all
    without: tuple[str, ...] = ()  # options to leave out, at any depth
    help: Mapping[str, str] = field(default_factory=dict)  # other words for some options


@dataclass(frozen=True)
class OptionField:
    """A field that has an Option, and what follows from its name and type."""

    name: str
    option: Option
    value_type: type  # of one value: bool, int, float, str or date
    choices: tuple[str, ...]
    is_list: bool
    is_optional: bool  # it may be None
    default: object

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
    """Return the options of these structs and of those nested in them, by name and in order."""
    if len(structs) == 1:
        return {each.name: each for each in _options_in(*structs)}
    return {name: each for struct in structs for name, each in options_of(struct).items()}


@functools.cache
def nested_structs(struct: type[msgspec.Struct]) -> dict[str, type[msgspec.Struct]]:
    """Return the types of the fields that are structs themselves, by the field's name."""
    types = {name: _without_notes(annotation) for name, (annotation, _) in _fields(struct).items()}
    return {
        name: kind
        for name, kind in types.items()
        if isinstance(kind, type) and issubclass(kind, msgspec.Struct)
    }


def option_values(options: msgspec.Struct) -> dict[str, Any]:
    """Return the value of each option in a struct and in those nested in it, by name."""
    values = msgspec.structs.asdict(options)
    for name in nested_structs(type(options)):
        values |= option_values(values.pop(name))
    return {name: values[name] for name in options_of(type(options))}


@functools.cache
def _fields(struct: type[msgspec.Struct]) -> dict[str, tuple[Any, object]]:
    """Return each field's annotation and default."""
    return {each.name: (each.type, each.default) for each in msgspec.structs.fields(struct)}


def _options_in(struct: type[msgspec.Struct]) -> Iterator[OptionField]:
    nested = nested_structs(struct)
    for name, (annotation, default) in _fields(struct).items():
        notes = {type(note): note for note in getattr(annotation, "__metadata__", ())}
        if Option in notes:
            yield _option_field(name, annotation, notes[Option], default)
        elif name in nested:
            yield from _adapted(nested[name], notes.get(Shared, Shared()))


def _adapted(struct: type[msgspec.Struct], shared: Shared) -> Iterator[OptionField]:
    nested = nested_structs(struct)
    taken = {*shared.only, *options_of(*(nested[name] for name in shared.only if name in nested))}
    for name, each in options_of(struct).items():
        if name in shared.without or (taken and name not in taken):
            continue
        if name in shared.help:
            yield replace(each, option=replace(each.option, help=shared.help[name]))
        else:
            yield each


def _option_field(name: str, annotation: Any, option: Option, default: object) -> OptionField:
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
    return OptionField(name, option, value_type, choices, is_list, is_optional, default)


def _without_notes(annotation: Any) -> Any:
    return get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation

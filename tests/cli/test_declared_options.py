"""An option is declared once, and every way of giving it follows from the declaration."""

import datetime
import shlex

import msgspec
import pytest

import plymill
from ops.keyword_stub import STUB, stub_text
from plymill.cli.commands.grade import command
from plymill.nightly.config import read_config
from plymill.pipeline.ingest.selection.arguments import make_filters
from plymill.schemas.grade_options import GRADE_OPTIONS
from plymill.schemas.option import options_of
from plymill.schemas.selection import Filters
from plymill.studies.report.repeat import flags_of

EXAMPLES = {
    int: [0, 7],
    bool: [True, False],
    datetime.date: [datetime.date(2024, 2, 29)],
    str: ["O'Kelly, A"],
}
FILTER_CASES = [
    {name: [value] if field.is_list else value}
    for name, field in options_of(Filters).items()
    for value in field.choices[:1] or EXAMPLES[field.value_type]
]


@pytest.mark.parametrize("keywords", FILTER_CASES, ids=str)
def test_a_filter_means_the_same_as_keyword_nightly_key_and_repeated_flag(keywords, tmp_path):
    filters = make_filters(keywords)
    assert filters != Filters()

    words = shlex.split(" ".join(flags_of(msgspec.to_builtins(filters))))
    parsed = command.make_context("grade", ["--lake", "lake", *words]).params
    assert make_filters({name: parsed[name] for name in Filters.__struct_fields__}) == filters

    ((name, value),) = keywords.items()
    file = tmp_path / "nightly.toml"
    key = f"{name} = {msgspec.json.encode(value).decode()}"
    file.write_text(f'lake = "lake"\n[[source]]\nfolder = "."\n[[grade]]\n{key}\n')
    assert read_config(file, {}).gradings()[0].selection.filters == filters


def test_the_stub_for_type_checkers_is_current():
    assert STUB.read_text("utf-8") == stub_text(), "run: python -m ops.keyword_stub"


def test_help_explains_every_keyword():
    text = " ".join(plymill.grade.__doc__.split())
    assert "min_plies=N: At least N half-moves." in text
    assert [name for name in GRADE_OPTIONS if f" {name}" not in text] == []


@pytest.mark.parametrize(("wrong", "right"), [("presets", "preset"), ("per_bands", "per_band")])
def test_a_misspelled_option_is_told_the_right_name(wrong, right, tmp_path):
    with pytest.raises(plymill.UsageError, match=f"`{wrong}`. Did you mean `{right}`"):
        plymill.grade("a.pgn", tmp_path, **{wrong: 1})

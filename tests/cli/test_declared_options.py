"""An option is declared once, and every way of giving it follows from the declaration."""

import datetime
import inspect
import shlex
import typing

import msgspec
import pytest

import plymill
from ops.keyword_stub import STUB, stub_text
from plymill.api.keywords import read_options
from plymill.cli.commands.grade import command
from plymill.cli.main import plymill as root
from plymill.nightly.config import read_config
from plymill.pipeline.ingest.selection.arguments import make_filters
from plymill.schemas.grade_options import GRADE_OPTIONS
from plymill.schemas.option import option_values, options_of
from plymill.schemas.query_options import StudyOptions
from plymill.schemas.selection import Filters
from plymill.studies.estimate.options import EstimateOptions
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


FUNCTIONS = [name for name in plymill.__all__ if inspect.isfunction(getattr(plymill, name))]


def keywords_of(function):
    *named, rest = inspect.signature(function).parameters.values()
    return {*(each.name for each in named), *typing.get_args(rest.annotation)[0].__annotations__}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_advises_on_each_misspelled_keyword(name):
    function = getattr(plymill, name)
    for keyword in (each for each in keywords_of(function) if not each.startswith("_")):
        with pytest.raises(plymill.UsageError, match=f"`{keyword}x`. Did you mean `{keyword}`"):
            function(**{f"{keyword}x": 1})


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_flag_that_does_not_concern_printing_is_a_keyword(name):
    flags = {each.name for each in root.commands["sql" if name == "connect" else name].params}
    printing = {"output", "output_format", "table", "as_json", "yes", "log_format", "settings"}
    assert flags - printing - {"query"} <= keywords_of(getattr(plymill, name))


def test_keywords_are_tidied_into_nested_options(tmp_path):
    given = {"by": "speed", "method_files": tmp_path, "until": "2024-02", "seed": None}
    options = read_options(EstimateOptions, given)
    assert options.by == ("speed",)
    assert options.study.scope.method_files == (str(tmp_path),)
    assert options.study.filters.until == datetime.date(2024, 2, 29)
    assert options.study.seed == 0


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"of": 3}, "`of` cannot be read as a data frame"),
        ({"ply_games": 0}, "`ply_games` must be a whole number of 1 or more"),
        ({"weighted": "no"}, "`weighted` must be True or False"),
        ({"book": 3}, "`book` must be a path"),
        ({"by": ["speed", 2]}, "`by` must be text"),
        ({"plan": True, "core_hours": "8h"}, "`core_hours` must be a number"),
    ],
    ids=str,
)
def test_a_wrong_value_is_refused_before_the_lake_is_opened(keywords, message):
    with pytest.raises(plymill.UsageError, match=message):
        plymill.estimate("no such lake", "acpl", **keywords)


STUDY_CASES = [
    {name: [value] if field.is_list else value}
    for name, field in options_of(StudyOptions).items()
    if name not in options_of(Filters) and not field.option.is_path
    for value in field.choices[:1] or EXAMPLES[field.value_type][-1:]
]


@pytest.mark.parametrize("keywords", STUDY_CASES, ids=str)
def test_a_repeated_study_gets_back_each_option(keywords):
    options = read_options(StudyOptions, keywords)
    assert options != StudyOptions()
    words = shlex.split(" ".join(flags_of(option_values(options))))
    parsed = root.commands["report"].make_context("report", ["--lake", "lake", *words]).params
    assert read_options(StudyOptions, parsed) == options


def test_a_repeated_study_reads_the_authors_paths_from_variables():
    assert flags_of({"book": "/home/me/mine.bin", "openings": None}) == ['--book "$BOOK"']

"""docs/reference/json.md against the records, the commands and the promised keys."""

import json
import re

import msgspec
import pytest

from ops.json_reference import OUTPUTS, PAGE, record_section, reference_page
from plymill.cli.main import plymill as root
from plymill.pipeline.grading.catalog import find_method, load_methods
from plymill.pipeline.grading.sensitivity import CASES, sensitivity_study
from tests.release import surface


class HalfDescribed(msgspec.Struct):
    """A record whose second field lacks a meaning."""

    games: int
    """How many there are."""
    plies: int


def json_commands(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from json_commands(command, f"{name} ")
        for parameter in command.params:
            formats = getattr(parameter.type, "choices", ()) if "--format" in parameter.opts else ()
            if "--json" in parameter.opts or "json" in formats:
                yield prefix + name


def test_the_page_is_up_to_date():
    assert PAGE.read_text("utf-8") == reference_page(), "run: python -m ops.json_reference"


def test_a_key_without_a_meaning_is_refused():
    with pytest.raises(ValueError, match=r"HalfDescribed\.plies"):
        record_section(HalfDescribed)


def test_every_command_that_prints_json_is_on_the_page():
    listed = set(re.findall(r"`([^`]+)`", " ".join(OUTPUTS)))
    commands = set(json_commands(root))
    assert {"grade", "engine list", "sql"} <= commands <= listed


def test_every_promised_record_of_output_is_on_the_page():
    headings = re.findall(r"^## (.*)", PAGE.read_text("utf-8"), re.MULTILINE)
    for group, record in surface.RECORDS.items():
        if "take" not in group:  # what users write
            assert record.__name__ in headings


def test_the_sensitivity_study_has_the_documented_types():
    for name in ("lichess", "mq"):
        for column in sensitivity_study(find_method(name, load_methods())).schema:
            assert column.type == CASES.field(column.name).type, column.name


def test_a_real_command_prints_the_documented_keys(cli, sample_lake):
    section = PAGE.read_text("utf-8").split("## LakeStatus")[1].split("## ")[0]
    printed = json.loads(cli("status", "--lake", sample_lake, "--json").stdout)
    assert list(printed) == re.findall(r"^- `(\w+)`", section, re.MULTILINE)

"""docs/reference/methods.md against the code."""

import re
from pathlib import Path

import pytest

import plymill
from plymill.pipeline.grading.catalog import built_in_methods
from tests.methods.games import add_part, game

PAGE = (Path(__file__).parents[2] / "docs/reference/methods.md").read_text("utf-8")


def test_the_page_explains_every_key():
    sections = built_in_methods()[0].parameters
    keys = {f"{name}.{key}" for name, section in sections.items() for key in section}
    assert set(re.findall(rf"`((?:{'|'.join(sections)})\.\w+)`", PAGE)) == keys


@pytest.mark.slow
def test_the_pages_examples_run(tmp_path):
    (method,) = re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)
    (tmp_path / "strict.toml").write_text(method)
    lake = add_part(tmp_path / "lake", [game(-400, -400, start=0)])
    connection = plymill.connect(lake, method_files=tmp_path / "strict.toml")
    *others, own = re.findall(r"SELECT [^;\"]*", PAGE)
    assert [len(connection.sql(query).fetchall()) for query in others] == [2, 1, 1]
    assert connection.sql(own).fetchall()[0][:2] == (400 / 2, 300 / 2)

"""Bytes become the text that every release made of them, since game ids depend on it."""

import pytest

from plymill.base.textfile import decode_game, decode_text, unicode_encoding


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (b"M\xc3\xbcller \x96 M\xfcller", "Müller – Müller"),  # UTF-8 beside Windows-1252
        (b"\x81\x80", "\x81€"),  # Windows-1252 has no character 0x81
        (b"\xe2\x82", "â‚"),  # a character that was cut short
        (b"\xed\xa0\x80", "í\xa0€"),  # a surrogate
        (b"\xe0\x80\x81", "à\x80\x81"),  # the form of one character, so all of it is Latin-1
        (b"a\xef\xbb\xbfb\r\n", "a\ufeffb\n"),
    ],
)
def test_each_character_of_a_game_is_decoded_by_itself(content, text):
    assert decode_game(content) == text


def test_a_small_file_is_decoded_as_a_whole():
    # A key for pseudonyms may be any bytes, and must give the same pseudonyms in every release.
    assert decode_text(b"\xc3\xbc\xfc\x80") == "Ã¼ü€"
    assert decode_text(b"\xc3\xbc\x81\x80") == "Ã¼\x81\x80"
    assert decode_text(b"\xef\xbb\xbf\xfc") == "ü"


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_every_form_of_unicode_is_recognised(codec, mark):
    text = '\n[White "Müller"]'
    content = (mark + text).encode(codec)
    assert content.decode(unicode_encoding(content)) == text

import gzip

import pytest

from vettorix.errors import FileError
from vettorix.infra.text import decode_text

UNICODE = ["utf-8", "utf-8-sig"] + [f"utf-{n}{end}" for n in (16, 32) for end in ("", "-le", "-be")]
TABLE = "round,answer,time\n1,5,1792503000\n"


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "",
        '{"seats":3}',
        "[[1,5,1792503000]]",
        '{"name": "José"}',
        f"Relevé \u2013 “prices” in €\n{TABLE}",
        TABLE + ",,\n" * 500,
        TABLE * 500 + "café",
    ],
    ids=lambda text: text[:12],
)
def test_text_survives_each_supported_encoding(text, encoding):
    assert decode_text(text.encode(encoding), "a file") == text


@pytest.mark.parametrize("start", ["+/v8 ", "a+AGE-b", "~{ab~}", "\x1b$B", "# coding: utf-16\n"])
def test_ascii_that_resembles_another_encoding_is_read_as_ascii(start):
    text = start + TABLE * 4
    assert decode_text(text.encode(), "a file") == text


@pytest.mark.parametrize(("title", "encoding"), [("Цена", "cp1251"), ("très ça", "mac_roman")])
def test_a_title_in_another_code_page_leaves_the_table_readable(title, encoding):
    assert decode_text(f"{title}\n{TABLE}".encode(encoding), "a file").endswith(TABLE)


@pytest.mark.parametrize("data", [bytes(64), gzip.compress(TABLE.encode(), mtime=0)])
def test_binary_data_is_refused(data):
    with pytest.raises(FileError, match="a file: it is not a text file"):
        decode_text(data, "a file")

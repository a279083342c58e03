import pytest
from hypothesis import given
from hypothesis import strategies as st

from vettorix.errors import FileError
from vettorix.infra.json_input import _scan, is_too_deep, load_json

PIECES = ["[" * 120, "{", "]" * 50, "}", '"', '""', "\n", "\\", "a", "\N{EURO SIGN}", "\ud800"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_the_outline_of_a_text_nests_as_the_text_does(text):
    assert is_too_deep(text) == _scan(text)


def test_a_key_that_a_file_gives_twice_is_refused(tmp_path):
    (tmp_path / "a").write_text('{"stake": 1, "inner": {"desk": 1, "desk": 2}}')
    with pytest.raises(FileError, match='"desk" is given twice'):
        load_json(tmp_path / "a", 100)

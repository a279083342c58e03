import decimal
import json
import pickle

import attrs
import jsonschema
import pytest
import rfc8785
from hypothesis import given
from hypothesis import strategies as st

from tests.support.markets import any_rules, make_rules
from tests.support.paths import ROOT
from vettorix import Rules
from vettorix.errors import Fault, FileError, InputError, RulesError

TEXT = (ROOT / "examples" / "rules.json").read_text()
RULES = Rules.parse(TEXT)


def with_pct(spelling):
    return TEXT.replace('"pct": 1.0', f'"pct": {spelling}')


def faults(text):
    with pytest.raises(RulesError) as caught:
        Rules.parse(text)
    return caught.value.faults


def test_keywords_text_and_dict_give_one_value():
    by_keyword = make_rules(universe=("nvda", "TSLA"), take_profit_pct="1.5%", size_pct=50)
    assert by_keyword == RULES == Rules.parse(json.loads(TEXT)) == Rules.parse(TEXT.encode())
    assert (RULES.entry_bps, RULES.take_profit_bps, RULES.stop_bps) == (100, 150, 100)
    assert len({by_keyword, RULES}) == 1


def test_evolving_validates():
    assert attrs.evolve(RULES, stop_pct=0.1 * 7).stop_bps == 70
    with pytest.raises(RulesError, match=r"stop_pct is 0\.75"):
        attrs.evolve(RULES, stop_pct=0.75)


def test_every_fault_is_reported_with_field_value_and_what_is_allowed():
    text = """{"universe": ["NVDA", "BRK.B"], "entry": {"when": "dip", "pct": 0.75, "x": 1},
               "exit": {"takeProfitPct": true}, "sizePct": 50, "sizePct": 5}"""
    percent = "0.5 to 10 in steps of 0.1"
    assert faults(text) == (
        Fault(
            "universe",
            '["NVDA", "BRK.B"]',
            "a list of 1 to 5 different symbols, each 1 to 8 letters A-Z",
        ),
        Fault("entry.when", '"dip"', '"drop" or "rise"'),
        Fault("entry.pct", "0.75", percent),
        Fault("entry.x", "not a known key", "when, pct"),
        Fault("exit.takeProfitPct", "true", percent),
        Fault("exit.stopPct", None, percent),
        Fault("sizePct", "given again, as 5", "each key once"),
    )


@pytest.mark.parametrize("spelling", ["1", "1.00", "1e0", "10E-1", '"1."', '"+01"', '" 1 % "'])
def test_spellings_of_a_number_give_one_hash(spelling):
    """Python and JavaScript print numbers differently, so the hash must not depend on either."""
    assert Rules.parse(with_pct(spelling)).hash == RULES.hash


def test_ten_is_not_written_with_an_exponent():
    assert '"pct":10,' in Rules.parse(with_pct("1E+1")).canonical
    assert "a 10% drop" in str(Rules.parse(with_pct("10.0")))


def test_every_step_survives_float_arithmetic():
    for tenths in range(5, 101):
        assert make_rules(entry_pct=tenths * 0.1).entry_bps == tenths * 10


def test_noise_snaps_only_under_a_billionth():
    assert Rules.parse(with_pct("0.4999999991")).entry_bps == 50
    assert faults(with_pct("1.000000001"))[0].field == "entry.pct"


@pytest.mark.parametrize(
    "spelling",
    [
        *("true", "null", "NaN", "-Infinity", "-0.0", "1e-05", "[1]", "{}", '""', '"1,5"', '"1_0"'),
        *('"0x1"', '"nan"', "1e999999999", "1e" + "9" * 30, '"1e-999999999"', "9" * 5_000),
    ],
    ids=lambda spelling: spelling[:16],
)
def test_what_is_not_an_allowed_number_is_refused(spelling):
    (fault,) = faults(with_pct(spelling))
    assert fault.field == "entry.pct"
    assert len(str(fault)) < 130


@pytest.mark.parametrize("universe", ["NVDA", {"NVDA"}, ["\u017fPY"], ["ABCDEFGHI"], [""], [1]])
def test_a_universe_is_an_ordered_list_of_ascii_symbols(universe):
    with pytest.raises(RulesError, match="universe is"):
        make_rules(universe=universe)


def test_the_callers_decimal_context_does_not_matter():
    with decimal.localcontext(prec=1, traps=[]):
        assert make_rules(entry_pct="9.9").entry_bps == 990
        assert faults(with_pct("1e" + "9" * 30))


def test_messages_hold_no_control_characters():
    (fault,) = faults(TEXT.replace("{", '{"\\u001b[2J": "a\\nb", ', 1))
    assert str(fault).startswith(r"\x1b[2J is not a known key")
    (fault,) = faults(TEXT.replace('"drop"', '"a\\nb"'))
    assert str(fault).startswith(r'entry.when is "a\nb"')


@pytest.mark.parametrize(
    "encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_a_file_may_be_in_any_usual_encoding(tmp_path, encoding):
    (tmp_path / "rules.json").write_bytes(f"```json\r\n{TEXT}```\r\n".encode(encoding))
    assert Rules.load(tmp_path / "rules.json") == RULES


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (b"", None, "it is empty"),
        (b'{\n"sizePct": 50,\n}', 3, "Remove the comma"),
        (b"// mine\n{}", 1, "Remove the comment"),
        (b"{'sizePct': 50}", 1, "straight double quotes"),
        (b"[" * 16_000, None, "nested too deeply"),
        (b" " * 16_385, None, "larger than the limit of 16 KiB"),
        (b"PK\x03\x04\x14\x00\x00", None, "not a text file"),
        (b"\xff\xfe{\x00x", None, "is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_named_with_its_cause(tmp_path, content, line, cause):
    (path := tmp_path / "rules.json").write_bytes(content)
    with pytest.raises(FileError, match=cause) as caught:
        Rules.load(path)
    assert caught.value.source == str(path)
    # Python 3.13 points at the comma, and earlier ones at what follows it.
    assert caught.value.line in ({2, 3} if line == 3 else {line})


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(FileError, match=r"nothing\.json: there is no such file"):
        Rules.load(tmp_path / "nothing.json")
    with pytest.raises(FileError, match="cannot be read"):
        Rules.load(tmp_path)


def test_rules_and_their_errors_cross_a_process_boundary():
    error = RulesError(faults("{}"), "a.json")
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), copy.faults) == (RulesError, str(error), error.faults)
    assert pickle.loads(pickle.dumps(RULES)) == RULES


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(),
    lambda inner: (
        st.lists(inner)
        | st.dictionaries(st.sampled_from(["universe", "entry", "exit", "pct", "when", "x"]), inner)
    ),
)


@given(JSON | st.binary())
def test_anything_else_is_an_input_error(value):
    with pytest.raises(InputError):
        Rules.parse(value)


@given(any_rules())
def test_the_canonical_form_is_rfc_8785_and_reads_back(rules):
    assert rules.canonical.encode() == rfc8785.dumps(rules.to_dict())
    assert Rules.parse(rules.canonical) == rules


def test_the_published_schema_is_current():
    assert json.loads((ROOT / "docs" / "rules.schema.json").read_text()) == Rules.json_schema()
    jsonschema.Draft202012Validator.check_schema(Rules.json_schema())


@given(
    any_rules(),
    st.sampled_from(["universe", "sizePct", "entry.when", "entry.pct", "exit.stopPct", "other"]),
    st.integers(-1, 120)
    | st.integers(0, 1_100).map(lambda hundredths: hundredths / 100)
    | st.sampled_from(["drop", "up", None, True])
    | st.lists(st.sampled_from(["A", "B", "C", "D", "E", "F", "A1", "ABCDEFGHI"]), max_size=6),
)
def test_the_schema_and_the_reader_agree(rules, path, value):
    validator = jsonschema.Draft202012Validator(Rules.json_schema())
    document = rules.to_dict()
    assert validator.is_valid(document)

    parent, _, key = path.rpartition(".")
    (document[parent] if parent else document)[key] = value
    try:
        accepted = bool(Rules.parse(document))
    except RulesError:
        accepted = False
    assert validator.is_valid(document) == accepted

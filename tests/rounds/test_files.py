"""One file's text: each form gives the clean result, or an error with its line and cause."""

import json
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal, localcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vettorix import Round, Rounds
from vettorix.errors import FileError
from vettorix.protocol.tape import round_id
from vettorix.rounds.files.reader import read_round_files

A, B = round_id(1, 1101), round_id(1, 1102)
CLEAN = [Round(A, 21012345678, 1792503000), Round(B, 21100000000, 1792507111)]
HEADER = "round_id,answer,updated_at\n"
ROW_A, ROW_B = f"{A},21012345678,1792503000\n", f"{B},21100000000,1792507111\n"
CSV = HEADER + ROW_A + ROW_B
LISTS = [[each.id, each.answer, each.updated_at] for each in CLEAN]
OBJECTS = [dict(zip(("roundId", "answer", "updatedAt"), each, strict=True)) for each in LISTS]
LOST = "has lost digits, as long numbers do in a spreadsheet or in JavaScript."


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rounds")

    def read(content, name="NVDA.csv"):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_round_files(folder / name).rounds

    return read


@pytest.fixture
def refuses(read):
    def refuses(content, line, cause):
        with pytest.raises(FileError) as caught:
            read(content)
        assert caught.value.source.endswith("NVDA.csv")
        assert (caught.value.line, caught.value.cause[: len(cause)]) == (line, cause)

    return refuses


def table(
    ids=(A, B),
    answers=(21012345678, 21100000000),
    times=(1792503000, 1792507111),
    header="round_id;answer;updated_at",
):
    rows = [";".join(map(str, row)) for row in zip(ids, answers, times, strict=True)]
    return "\n".join([header, *rows])


def priced(name, *answers):
    return table(answers=answers, header=f"round_id;{name};updated_at")


def lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


LAYOUTS = {
    "clean": CSV,
    "semicolons": CSV.replace(",", ";"),
    "tabs": CSV.replace(",", "\t"),
    "aligned": CSV.replace(",", "    "),
    "padded": CSV.replace(",", " , "),
    "markdown": f"|{HEADER}|---,:-:,---|\n|{ROW_A}|{ROW_B}".replace(",", " | "),
    "crlf": CSV.replace("\n", "\r\n"),
    "bom": CSV.encode("utf-8-sig"),
    "utf-16": CSV.encode("utf-16"),
    "cp1252 title": f"Relevé\n{CSV}".encode("cp1252"),
    "titles": f'sep=,\n[NVDA rounds]\nSaved 2026-10-21, 5" wide\n\n{CSV}',
    "empty rows": f"{HEADER},,\n{ROW_A}\n  \n{ROW_B},,\n",
    "units row": f"{HEADER},(8 dp),s\n{ROW_A}{ROW_B}",
    "comments": f"# {HEADER}{ROW_A}# a, b, c\n{ROW_B}",
    "footers": f"{CSV}Total,42112345678,\n(2 rows)\n",
    "unsorted and repeated": HEADER + ROW_B + ROW_A + ROW_B,
    "joined files": f"{HEADER}{ROW_A}Time,Price,Round\n1792507111,211,1102\n",
    "trailing separators": HEADER + (ROW_A + ROW_B).replace("\n", ",\n"),
    "other columns": f',{HEADER[:-1]},note\n0,{ROW_A[:-1]},"a,\nb"\n1,{ROW_B}',
    "spellings": table(header="Round ID;Answer (raw);UPDATED-AT"),
    "best name wins": "id,roundId,answer,startedAt,updatedAt,answeredInRound\n"
    f"1,{A},21012345678,1792502000,1792503000,7\n2,{B},21100000000,1792502000,1792507111,7\n",
    "rounds that do not exist": f"{CSV}{B + 1},0,0\n0,,1970-01-01T00:00:00Z\n",
}

SHAPES = {
    "objects": json.dumps(OBJECTS, indent=2),
    "lists": json.dumps(LISTS),
    "lists under names": json.dumps([["time", "answer", "id"], *(row[::-1] for row in LISTS)]),
    "columns": json.dumps({"columns": ["time", "answer", "id"], "data": [r[::-1] for r in LISTS]}),
    "getRoundData": json.dumps([[id_, answer, 1, time, id_] for id_, answer, time in LISTS]),
    "startedAt": json.dumps([{"startedAt": 1792500000, **each} for each in OBJECTS]),
    "strings": json.dumps([[*map(str, row)] for row in LISTS]),
    "hex": json.dumps([[*map(hex, row)] for row in LISTS]),
    "wrapped": json.dumps({"meta": {"tags": [{"a": 1}]}, "decimals": 8, "rounds": OBJECTS}),
    "wrapped twice": json.dumps({"data": {"rounds": OBJECTS}}),
    "lines of objects": lines(OBJECTS),
    "lines of lists": lines(LISTS),
    "comment": "// saved today\n" + lines(OBJECTS),
    "fence": f"```json\n{json.dumps(OBJECTS)}\n```\n",
}

CELLS = {
    "bare rounds": table(ids=(1101, 1102)),
    "rounds with thousands": table(ids=("1,101", "1,102")),
    "rounds with points": table(ids=("1.101", "1.102")),
    "rounds as floats": table(ids=("1101.0", "1102.0")),
    "ids guarded as text": table(ids=(f"'{A}", f'="{B}"')),
    "phase and round": table(ids=("1;1101", f"1;{B}"), header="phase;round;answer;time"),
    "raw as floats": priced("answer", "21012345678.0", "21100000000.0"),
    "raw with exponents": priced("answer", "2.1012345678e10", "2.11e10"),
    "raw with noise": priced("answer", "21012345677.999996", "21100000000.0"),
    "raw with thousands": priced("answer", "21,012,345,678", "21 100 000 000"),
    "raw named price": priced("price", 21012345678, 21100000000),
    "dollars": priced("Close", "210.12345678", 211),
    "dollars named answer": priced("answer", "210.12345678", 211),
    "dollar signs": priced("Price ($)", "$210.12345678", "211 USD"),
    "decimal commas": priced("price", "210,12345678", "211,000"),
    "dollars with noise": priced("usd", "210.12345677999999", "211.00000000000003"),
    "milliseconds": table(times=(1792503000000, 1792507111999)),
    "nanoseconds": table(times=(1792503000 * 10**9, 1792507111 * 10**9)),
    "times as floats": table(times=("1792503000.5", "1.792507111e12")),
    "iso": table(times=("2026-10-20T13:30:00Z", "2026-10-20 10:38:31.250-04:00")),
    "utc in words": table(times=("2026-10-20 13:30 UTC", "2026/10/20 15:38:31 +0100")),
    "utc in the header": table(
        times=("2026-10-20 13:30:00", "2026-10-20 14:38:31"), header="round;answer;Time (UTC)"
    ),
}


@pytest.mark.parametrize("form", [*LAYOUTS, *SHAPES, *CELLS])
def test_every_form_gives_the_clean_result(read, form):
    assert read((LAYOUTS | SHAPES | CELLS)[form]) == {"NVDA": CLEAN}


@pytest.mark.parametrize(
    "content",
    [
        "Ticker," + HEADER + "".join(f"{s},{ROW_A}{s},{ROW_B}" for s in ("aapl", "META / USD")),
        json.dumps({"aapl": LISTS, "META": OBJECTS, "TSLA": []}),
        json.dumps({"AAPL": {"rounds": LISTS}, "META": {"rounds": OBJECTS}}),
        json.dumps([{"rounds": LISTS, "symbol": symbol} for symbol in ("AAPL", "META")]),
        lines({"symbol": symbol, **each} for each in OBJECTS for symbol in ("AAPL", "META")),
    ],
)
def test_symbols_in_the_file_win_over_its_name(read, content):
    assert read(content) == {"AAPL": CLEAN, "META": CLEAN}


@pytest.mark.parametrize("answer", [0, -5, 225, 2**128, -(2**255), 7424400000000000000])
def test_answers_that_are_no_price_load_as_they_are(read, answer):
    rounds = read(priced("answer", answer, 21100000000))["NVDA"]
    assert [each.answer for each in rounds] == [answer, 21100000000]


@pytest.mark.parametrize(("name", "first"), [("price", 1), ("price_usd", 5)])
def test_a_feed_that_began_too_high_survives_in_dollars(read, name, first):
    content = table((first, 9), (70000000000, "701.5"), header=f"round;{name};time")
    assert [each.answer for each in read(content)["NVDA"]] == [7 * 10**18, 70150000000]


def test_whole_dollars_under_price_are_dollars(read):
    assert [each.answer for each in read(priced("price", 210, 0))["NVDA"]] == [21000000000, 0]


def test_a_later_phase_may_start_earlier(read):
    rounds = read("phase,round,answer,time\n2,1,7,1792500000\n1,9,8,1792503000")["NVDA"]
    assert rounds == [Round(round_id(1, 9), 8, 1792503000), Round(round_id(2, 1), 7, 1792500000)]


def test_an_id_that_only_looks_rounded_is_read(read):
    assert read(HEADER + "18446744073709552000,5,1792503000\n" * 2)["NVDA"][0].number == 384


def test_the_decimal_context_changes_nothing(read):
    with localcontext(prec=3):
        assert read(CELLS["dollars with noise"]) == {"NVDA": CLEAN}


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (" \n", None, "it is empty."),
        (HEADER, None, "it holds no rounds."),
        (HEADER + f"{A},0,0", None, "it holds no rounds."),
        ("<html>Not found</html>", None, "it has no header, such as round_id,answer,updated_at."),
        (b"PK\x03\x04\x14\x00", None, "it is a workbook or an archive. Save it as CSV"),
        (b"\x89PNG\r\n\x1a\n\0\0", None, "it is not a text file"),
        (ROW_A + ROW_B, 1, f'"{ROW_A[:-1]}" has no header above it.'),
        (ROW_A + HEADER + ROW_B, 1, f'"{ROW_A[:-1]}" has no header above it.'),
        ("\nround,answer,startedAt\n", 2, 'there is no time among the names "round, answer, start'),
        ("round,answer,Answer,time\n", 1, 'two columns are named "answer".'),
        (HEADER + "1,210,5,1792503000", 2, 'the header has 3 cells but the row "1,210,5,179250300'),
        (CSV + "1844674", 4, 'the header has 3 cells but the row "1844674" has 1.'),
        (CSV + "NVDA;3;5;1792509000", 4, 'the header has 3 cells but the row "NVDA;3;5;179250900'),
        (f'{HEADER}"{ROW_A}{ROW_B}', 2, 'a quote (") is unbalanced'),
        (f"{HEADER}{ROW_A}TSLA\n{ROW_B}", 3, '"TSLA" is among the rounds but is not one.'),
        (f"symbol,{HEADER}BRK.B,{ROW_A}", 2, 'the symbol "BRK.B" is not valid.'),
        (f"symbol,{HEADER}NVDA,{ROW_A},{ROW_B}", 3, "the symbol is empty."),
        (f"decimals,{HEADER}18,{ROW_A}", 2, 'the decimals "18" is not 8.'),
        (f"phase,{HEADER}2,{ROW_A}", 2, f'the round id "{A}" is in phase 1, but its row says 2.'),
        (f"phase,{HEADER}0,{ROW_A}", 2, 'the phase "0" is not a phase.'),
        (table(ids=(1, 0)), 3, 'the round id "0" is not valid.'),
        (table(ids=(1, 2**80 + 1)), 3, f'the round id "{2**80 + 1}" is not valid.'),
        (table(ids=(1, "2.5")), 3, 'the round id "2.5" is not a whole number.'),
        (priced("answer", 5, "\x1b[0m"), 3, 'the answer "\\x1b[0m" is not a number.'),
        (priced("answer", 5, ""), 3, "the answer is empty."),
        (priced("answer", "2.1012E+10", 5), 2, f'the answer "2.1012E+10" {LOST}'),
        (priced("answer", 10**10, "21012345678.5"), 3, 'the answer "21012345678.5" is not whole'),
        (priced("price", "210.123456789", 5), 2, 'the answer "210.123456789" has more than a feed'),
        (priced("price", "1,234", 5), 2, 'the answer "1,234" may have decimals or thousands.'),
        (priced("price", 5000000, 5100000), 2, 'the answer "5000000" may be raw or in dollars.'),
        (priced("usd", 10**10, 10**10), 2, 'the answer "10000000000" may be raw or in dollars.'),
        (
            priced("price", 21012345678, "211.5"),
            2,
            'the answer "21012345678" looks raw, but "211.5" on line 3 is in dollars.',
        ),
        (
            table(ids=(1, 1)),
            3,
            (
                f"NVDA's round {2**64 + 1} (21100000000 at 2026-10-20 14:38:31 UTC) differs from "
                f"round {2**64 + 1} (21012345678 at 2026-10-20 13:30:00 UTC) on line 2."
            ),
        ),
        (
            table(ids=(B, A)),
            2,
            (
                f"NVDA's round {B} (21012345678 at 2026-10-20 13:30:00 UTC) is dated "
                f"before round {A} (21100000000 at 2026-10-20 14:38:31 UTC) on line 3."
            ),
        ),
    ],
)
def test_a_faulty_table_is_refused(refuses, content, line, cause):
    refuses(content, line, cause)


@pytest.mark.parametrize(
    "id_",
    [
        "1.84467E+19",
        "1.8446744073709552e+19",
        "18446744073709500000",
        "18446744073709600000",
        "18446744073709552000",
        "18446744073709551616",
        "36893488147419103000",
    ],
)
def test_ids_that_went_through_a_float_are_diagnosed(refuses, id_):
    refuses(table(ids=(id_, id_)), 2, f'the round id "{id_}" {LOST}')
    content = f"[\n[{id_}, 5, 1792503000],\n[{id_}, 6, 1792503001]]"
    refuses(content, None, f'in item 1, the round id "{id_}" {LOST}')


@pytest.mark.parametrize(
    ("time", "problem"),
    [
        ("2026-10-20 14:38:31", "has no time zone."),
        ("2026-10-20", "has no time of day."),
        ("10/20/2026 14:38", "is not a Unix or ISO time."),
        ("2026-02-30T14:38:31Z", "is not a Unix or ISO time."),
        ("2026-10-20 10:38:31 EST", "is not a Unix or ISO time."),
        ("1.79251E+12", LOST),
        *(
            (time, "is not between 2000-01-01 and 2100-12-31.")
            for time in ("946684799", "4133980800", "46315.61", "0.5", "-1", "9999-12-31T00:00Z")
        ),
    ],
)
def test_a_faulty_time_is_refused(refuses, time, problem):
    refuses(table(times=(1792503000, time)), 3, f'the time "{time}" {problem}')


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ('[\n[1, 5, 1792503000],\n[2, "x", 1792503001]]', None, 'in item 2, the answer "x" is'),
        ("[[1, 5, 1792503000], [2, true, 1792503001]]", 1, 'in item 2, the answer "true" is not'),
        ("[[1, 5, 1792503000],\nnull]", None, 'in item 2, "null" is not a round.'),
        ("[[1, 5]]", 1, 'in item 1, "[1, 5]" is not a round.'),
        (lines([OBJECTS[0], {"round": 2, "answer": 5, "tags": []}]), 2, "there is no time among"),
        ('{"round": 1, "answer": 5,\n"answer": 6}', None, '"answer" is given twice.'),
        ('{"NVDA": [],\n"NVDA": []}', None, '"NVDA" is given twice.'),
        (lines([{**OBJECTS[0], "round_id": 2}]), 1, '"roundId" is given twice.'),
        (json.dumps({"symbol": "B.B", "rounds": LISTS}), 1, 'in item 1 of "B.B", the symbol "B.B"'),
        (json.dumps({"BRK.B": LISTS}), 1, 'in item 1 of "BRK.B", the symbol "BRK.B" is not'),
        (json.dumps({"NVDA": LISTS, "TSLA": None}), 1, 'TSLA is "null". Give it a list of rounds.'),
        ("[\n[1, 5, 1792503000],\n", 2, "this is not valid JSON. It stops before its closing"),
        ('{"round": 1\n{"round": 2}\n', 1, "this is not valid JSON. It stops before its closing"),
        ("[\n{'round': 1}]", 2, "this is not valid JSON. Expecting property name"),
        pytest.param("[" * 9 + "]" * 9, 1, "it is nested too deeply", id="deep"),
        pytest.param("[" * 100_000, None, "it is nested too deeply", id="deeper than the stack"),
    ],
)
def test_faulty_json_is_refused(refuses, content, line, cause):
    refuses(content, line, cause)


@pytest.mark.parametrize("value", [None, True, float("nan")])
def test_a_missing_symbol_is_not_read_as_one(refuses, value):
    spelling = json.dumps(value)
    refuses(lines([{**OBJECTS[0], "symbol": value}]), 1, f'the symbol "{spelling}" is not valid')
    refuses(f"symbol,{HEADER}{value},{ROW_A}", 2, f'the symbol "{value}" is not valid')


ID_FORMS = [str, hex, lambda id_: str(id_ - 2**64)]
ANSWER_FORMS = [str, hex, "{:,}".format, "{}.0".format, lambda raw: repr(raw / 10**8)]
ANSWER_FORMS += [lambda raw: f"${Decimal(raw).scaleb(-8):,f}", lambda raw: f"{raw * 1e-8:.17g}$"]
TIME_FORMS = [str, hex, "{}000".format]
TIME_FORMS += [
    lambda time, zone=zone: datetime.fromtimestamp(time, zone).isoformat()
    for zone in (UTC, timezone(timedelta(hours=-4)))
]


@given(
    answers=st.lists(st.integers(10**8, 10**13), min_size=1, max_size=6),
    start=st.integers(946684800, 4133980700),
    forms=st.tuples(*map(st.sampled_from, (ID_FORMS, ANSWER_FORMS, TIME_FORMS))),
    name=st.sampled_from(["answer", "price"]),
    as_json=st.booleans(),
    random=st.randoms(),
)
def test_any_rounds_survive_any_notation(read, answers, start, forms, name, as_json, random):
    rows = [(A + n, answer, start + n) for n, answer in enumerate(answers)]
    cells = [[form(value) for form, value in zip(forms, row, strict=True)] for row in rows] * 2
    random.shuffle(cells)
    cells.insert(0, ["round", name, "time"])
    content = json.dumps(cells) if as_json else "\n".join(map("\t".join, cells))
    assert read(content) == {"NVDA": [Round(*row) for row in rows]}


PIECES = st.sampled_from(
    [
        *"[]{}\",;:\t\n\r\0 #-+.e0$\\'\ufeff\u0663\u00b2",
        *("9" * 5000, "1e999999999", "1e-999", "0e999", "0x" + "f" * 5000, "x" * 200_000),
        *("[" * 5000, '{"rounds":' * 5000, "null", "NaN", '"\\ud800"', "0001-01-01T00:00+23:59"),
        *(HEADER, ROW_A, '"symbol":', '"phase":', '"columns":', "[]", "{}"),
    ]
)
FORMS = [form for form in (LAYOUTS | SHAPES | CELLS).values() if isinstance(form, str)]
JSON_VALUES = st.recursive(
    st.sampled_from([None, True, 1, 8, 2.5, 1792503000, "NVDA", "time", *OBJECTS, *LISTS]),
    lambda inner: (
        st.lists(inner, max_size=5)
        | st.dictionaries(
            st.sampled_from([*OBJECTS[0], "rounds", "symbol", "phase", "columns", "TSLA", ""]),
            inner,
        )
    ),
)


@st.composite
def damaged(draw):
    text = draw(st.sampled_from(FORMS))
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(text)))
        text = (
            text[:at] + draw(PIECES | st.text(max_size=2)) + text[at + draw(st.integers(0, 12)) :]
        )
    return text.encode(errors="surrogatepass")


@given(damaged() | st.binary() | JSON_VALUES.map(json.dumps))
def test_any_content_gives_sound_rounds_or_a_short_file_error(read, content):
    try:
        Rounds(read(content))
    except FileError as error:
        cause = error.cause
    else:
        return
    assert cause.isprintable()
    assert len(cause) < 1000


def test_json_may_hold_columns_as_pandas_writes_them(read, refuses):
    columns = {name: [row[name] for row in OBJECTS] for name in OBJECTS[0]}
    assert read(json.dumps(columns)) == {"NVDA": CLEAN}
    labelled = {name: dict(enumerate(cells)) for name, cells in columns.items()}
    assert read(json.dumps(labelled)) == {"NVDA": CLEAN}
    refuses(json.dumps(columns | {"answer": [1]}), 1, "its columns do not have the same rows")


def test_a_time_that_lacks_its_date_or_zone_says_which(refuses):
    refuses(table(times=("13:30:00Z", "14:00:00Z")), 2, 'the time "13:30:00Z" has no date')
    local = table(times=("2026-10-20 09:30", "2026-10-20 10:00"), header="round;answer;Time (ET)")
    refuses(local, 2, 'the time "2026-10-20 09:30" has no time zone')

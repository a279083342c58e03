"""Which files are read, whose rounds they are taken to hold, and how much is too much."""

import errno
import os
import time
from pathlib import Path

import pytest

from vettorix import Round, Rounds
from vettorix.errors import FileError
from vettorix.protocol.tape import round_id
from vettorix.rounds.files import reader
from vettorix.rounds.files.csv_rows import MAX_LINES
from vettorix.rounds.files.folder import MAX_FILE_BYTES, MAX_FOLDER_ENTRIES
from vettorix.rounds.files.json_rows import MAX_CONTAINERS, MAX_VALUES
from vettorix.rounds.files.reader import read_round_files

HEADER = "round,answer,time\n"
FIRST, SECOND = HEADER + "1,5,1792503000\n", HEADER + "2,6,1792503060\n"
ROUNDS = [Round(round_id(1, 1), 5, 1792503000), Round(round_id(1, 2), 6, 1792503060)]
RULES = '{"universe": ["NVDA"], "entry": {"when": "drop", "pct": 1}, "sizePct": 50}'


def fill(folder, contents):
    for name, text in contents.items():
        (folder / name).write_text(text)
    return folder


def refusal(path):
    with pytest.raises(FileError) as caught:
        read_round_files(path)
    return Path(caught.value.source), caught.value.line, caught.value.cause.split(". ")[0]


def test_the_recorded_folder_is_read_as_it_is_written(recorded_folder):
    rounds = Rounds.from_files(recorded_folder)
    for file in recorded_folder.glob("*.csv"):
        rows = [map(int, line.split(",")) for line in file.read_text().split()[1:]]
        assert rounds.history(file.stem) == tuple(Round(*row) for row in rows)
    assert sum(len(rounds.history(symbol)) for symbol in rounds.symbols) == 4105


def test_other_things_in_a_folder_are_passed_over(tmp_path):
    (tmp_path / "OLD.csv").mkdir()
    documents = ["README.txt", "LICENSE-x.txt", "._NVDA.csv", "~$NVDA.csv", "TSLA.md", "NVDA.xlsx"]
    others = {"rules.json": RULES, "dip.json": RULES, "shopping list for june.txt": "eggs"}
    fill(tmp_path, {"nvda.CSV": FIRST, **dict.fromkeys(documents, SECOND), **others})
    assert read_round_files(tmp_path).rounds == {"NVDA": ROUNDS[:1]}


def test_files_of_one_symbol_are_merged(tmp_path):
    jsonl = '{"symbol": "NVDA", "round": 2, "answer": 6, "time": 1792503060}'
    found = read_round_files(fill(tmp_path, {"NVDA.txt": FIRST, "all feeds.ndjson": jsonl}))
    assert found.rounds == {"NVDA": ROUNDS}
    assert found.files == {"NVDA": f"{tmp_path / 'NVDA.txt'}, {tmp_path / 'all feeds.ndjson'}"}


def test_files_that_disagree_are_both_named(tmp_path):
    fill(tmp_path, {"NVDA (1).csv": FIRST, "NVDA.csv": SECOND + "1,7,1792503000"})
    source, line, cause = refusal(tmp_path)
    assert (source.name, line) == ("NVDA.csv", 3)
    assert cause.endswith(f"(5 at 2026-10-20 13:30:00 UTC) on line 2 of {tmp_path}/NVDA (1).csv")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("NVDA.csv", "", "it is empty"),
        ("NVDA.txt", "Not found", "it has no header, such as round_id,answer,updated_at"),
        ("nvda_2026.json", "[]", "it holds no rounds"),
        ("rounds.csv", "", "it is empty"),
        ("from bob.csv", FIRST, "it does not say whose rounds these are"),
        ("NVDA.xlsx", "", "it is a workbook or an archive"),
    ],
)
def test_a_file_meant_to_hold_rounds_is_never_skipped(tmp_path, name, text, cause):
    fill(tmp_path, {"TSLA.csv": FIRST, name: text})
    assert refusal(tmp_path) == (tmp_path / name, None, cause)


@pytest.mark.parametrize(
    "name",
    [
        *("NVDA", "nvda_rounds.csv", "NVDA (1).csv", "NVDA-2026-10.csv", "Copy of NVDA.csv"),
        *("chainlink-nvda-usd.json", "NVDA_oct_v2.csv", "NVDA.csv.txt"),
        *("RHNVDA _ USD.csv", "RHNVDA___USD_rounds.json", "RHNVDA : USD (1).csv", "RHNVDA.csv"),
        *("rhnvda-usd-shared-svr.csv", "RHNVDAUSD.csv", "RHNVDA%20%2F%20USD.csv"),
        *("Robinhood NVDA _ USD.csv", "Robinhood_NVDA-USD_2026-10.csv", "RobinhoodNVDAUSD.csv"),
    ],
)
def test_a_name_gives_the_symbol(tmp_path, name):
    assert read_round_files(fill(tmp_path, {name: FIRST}) / name).rounds == {"NVDA": ROUNDS[:1]}


@pytest.mark.parametrize(
    ("label", "symbol"),
    [
        ("RHNVDA / USD", "NVDA"),
        ("RHMU / USD", "MU"),
        ("Robinhood AAPL / USD", "AAPL"),
        ("Robinhood SGOV-USD", "SGOV"),
        # Companies whose own symbols start with RH.
        ("RH / USD", "RH"),
        ("RHI / USD", "RHI"),
        ("Robinhood RHLD / USD", "RHLD"),
    ],
)
def test_a_feeds_own_description_gives_the_symbol_wherever_it_is_put(tmp_path, label, symbol):
    rows = "[[1, 5, 1792503000]]"
    files = {
        f"{label.replace('/', '_')}.csv": FIRST,
        "rounds1.csv": f"pair,{HEADER}{label},1,5,1792503000",
        "rounds2.csv": f"description,{HEADER}{label},1,5,1792503000",
        "rounds3.json": f'{{"{label}": {rows}}}',
        "rounds4.json": f'{{"symbol": "{label}", "rounds": {rows}}}',
        "rounds5.json": f'{{"description": "{label}", "rounds": {rows}}}',
    }
    fill(tmp_path, files)
    for name in files:
        assert read_round_files(tmp_path / name).rounds == {symbol: ROUNDS[:1]}, name


def test_a_description_that_names_no_feed_is_a_remark(tmp_path):
    files = {
        "NVDA.csv": f"description,{HEADER}first,1,5,1792503000\n,2,6,1792503060",
        "RHLD.csv": f"{HEADER[:-1]},description\n1,5,1792503000\n2,6,1792503060,late",
    }
    assert read_round_files(fill(tmp_path, files)).rounds == {"NVDA": ROUNDS, "RHLD": ROUNDS}


@pytest.mark.parametrize("name", ["rounds.csv", "Book1.csv", "NVDA_TSLA.csv", "2026-10.csv"])
def test_a_name_that_gives_no_symbol_is_refused(tmp_path, name):
    with pytest.raises(FileError, match=r'as in NVDA\.csv, or add a "symbol" column'):
        read_round_files(fill(tmp_path, {name: FIRST}) / name)


def test_a_path_with_nothing_at_it_is_refused(tmp_path):
    assert refusal(tmp_path) == (tmp_path, None, "it holds no rounds")
    link = tmp_path / "NVDA.csv"
    assert refusal(link) == (link, None, "there is no such file or folder.")
    link.symlink_to(tmp_path / "gone")
    assert refusal(tmp_path) == (link, None, "there is no such file or folder.")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(pipe := tmp_path / "NVDA.csv")
    assert refusal(pipe) == refusal(tmp_path) == (pipe, None, "it is not a regular file")


def test_an_unreadable_folder_is_refused(tmp_path, monkeypatch):
    def deny(path):  # Permissions would not stop root.
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(os, "scandir", deny)
    assert refusal(tmp_path) == (tmp_path, None, "it cannot be read (Permission denied).")


def test_sizes_are_checked_before_anything_is_read(tmp_path):
    fill(tmp_path, {"A.csv": "damaged", "B.csv": "", "C.csv": ""})
    os.truncate(tmp_path / "B.csv", MAX_FILE_BYTES)
    os.truncate(tmp_path / "C.csv", MAX_FILE_BYTES)
    cause = "its files hold 33,554,439 bytes, over the limit of 32 MiB"
    assert refusal(tmp_path) == (tmp_path, None, cause)
    os.truncate(tmp_path / "C.csv", MAX_FILE_BYTES + 1)
    assert refusal(tmp_path) == (tmp_path / "C.csv", None, "it is larger than the limit of 16 MiB")


def test_too_many_files_are_refused(tmp_path):
    fill(tmp_path, {f"NVDA-{n}.csv": FIRST for n in range(MAX_FOLDER_ENTRIES)})
    assert read_round_files(tmp_path).rounds == {"NVDA": ROUNDS[:1]}
    fill(tmp_path, {"TSLA.csv": FIRST})
    assert refusal(tmp_path) == (tmp_path, None, "it has more than the limit of 1,000 files")


def test_rounds_are_counted_across_files(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "MAX_ROUNDS", 2)
    assert len(read_round_files(fill(tmp_path, {"A.csv": FIRST, "B.csv": FIRST})).rounds) == 2
    fill(tmp_path, {"C.csv": FIRST})
    assert refusal(tmp_path) == (tmp_path, None, "it holds more than the limit of 2 rounds")


@pytest.mark.parametrize(
    ("piece", "count", "limit"),
    [
        ("a\n", MAX_LINES, "1,048,576 lines"),
        ("[]", MAX_CONTAINERS, "300,000 lists and objects"),
        ("{,,,,", MAX_VALUES // 4, "1,000,000 values"),
    ],
)
def test_too_many_small_things_are_refused(tmp_path, piece, count, limit):
    fill(tmp_path, {"NVDA.csv": piece * (count + 1)})
    assert refusal(tmp_path)[2] == f"it has more than the limit of {limit}"


@pytest.mark.parametrize("piece", [" ", "#", "\n", "1", "1,", '"', "a ", "# a\n", "[1,2,3]\n"])
@pytest.mark.parametrize("start", ["", HEADER, "[", '{"'])
def test_repetition_takes_linear_time(tmp_path, start, piece):
    fill(tmp_path, {"NVDA.csv": start + piece * (200_000 // len(piece)) + "!"})
    started = time.process_time()
    refusal(tmp_path)
    assert time.process_time() - started < 3

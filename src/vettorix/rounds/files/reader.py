"""From a path to each symbol's rounds."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Final

from attrs import frozen

from vettorix.errors import FileError
from vettorix.infra.environment import to_path
from vettorix.protocol.tape import Round
from vettorix.rounds.export import read_at_of
from vettorix.rounds.files.csv_rows import read_csv_rows
from vettorix.rounds.files.feeds import Entry, join, read_entries
from vettorix.rounds.files.folder import describe_path, find_files, read_file
from vettorix.rounds.files.json_rows import is_json, read_json_rows
from vettorix.rounds.files.names import symbol_in
from vettorix.rounds.files.table import OVER_LIMIT_REMEDY, Row, to_tables

MAX_ROUNDS: Final = 250_000

_RULES = re.compile(r'"universe"\s*:')
_OUR_OUTPUT = re.compile(r'"rulesHash":|"format": "vettorix\.')
_SIGN_OF_ROUNDS = re.compile(r"round.?id|updated.?at|\b[0-9]{20}\b", re.IGNORECASE)


@frozen
class RoundFiles:
    """What was read: each symbol's rounds, and the files that they came from."""

    rounds: Mapping[str, Sequence[Round]]
    files: Mapping[str, str]
    read_at: Mapping[str, int]
    """For a symbol that came from an export, the time that it vouches for."""


def read_round_files(path: str | os.PathLike[str]) -> RoundFiles:
    """Read a folder of round files, or one file. Every fault is a `FileError`."""
    entries: defaultdict[str, list[Entry]] = defaultdict(list)
    # Every file is split before any cell is read, so that too many rounds are refused early.
    read_at: dict[str, int] = {}
    for file, (rows, vouched) in _read_rows(place := to_path(path)).items():
        for header, table in to_tables(describe_path(file), rows).items():
            for symbol, entry in read_entries(header, table, symbol_in(file.stem)):
                entries[symbol].append(entry)
                read_at[symbol] = max(read_at.get(symbol, 0), vouched)
    if not entries:
        cause = (
            "it holds no rounds. Give a file such as NVDA.csv, or the folder that it is in. "
            "In a folder, only .csv, .tsv, .txt, .json, .jsonl and .ndjson files are read."
        )
        raise FileError(describe_path(place), cause)
    return RoundFiles(
        rounds={symbol: join(symbol, found) for symbol, found in entries.items()},
        files={
            symbol: ", ".join(dict.fromkeys(source for _, source, _ in found))
            for symbol, found in entries.items()
        },
        read_at=read_at,
    )


def _read_rows(path: Path) -> dict[Path, tuple[list[Row], int]]:
    """Each file's rows, and the time up to which it vouches for them."""
    found: dict[Path, tuple[list[Row], int]] = {}
    room = MAX_ROUNDS
    for file in find_files(path):
        text = read_file(file)
        try:
            rows = _split(text, describe_path(file), room)
        except FileError:
            if file == path or not _is_bystander(file, text):
                raise
            continue
        found[file] = rows, read_at_of(text, len(rows))
        room -= len(rows)
        if room < 0:
            cause = f"it holds more than the limit of {MAX_ROUNDS:,} rounds. {OVER_LIMIT_REMEDY}"
            raise FileError(describe_path(path), cause)
    return found


def _split(text: str, source: str, room: int) -> list[Row]:
    """A file's rows, stopping at the first that there is no `room` for."""
    if not text.strip():
        raise FileError(source, "it is empty. Export the rounds again, or remove the file.")
    read = read_json_rows if is_json(text) else read_csv_rows
    if rows := [*islice(read(text, source), room + 1)]:
        return rows
    raise FileError(source, "it holds no rounds. Export them again, or remove the file.")


def _is_bystander(file: Path, text: str) -> bool:
    """Whether a file in a folder, which could not be read, was never meant to hold rounds."""
    if _OUR_OUTPUT.search(text):
        return True
    if _SIGN_OF_ROUNDS.search(text) or "round" in file.stem.lower():
        return False
    return not symbol_in(file.stem) or bool(_RULES.search(text))

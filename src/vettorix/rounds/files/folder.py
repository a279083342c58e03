"""Finding the round files at a path, and refusing too much before any of it is read."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Final

from vettorix.errors import FileError
from vettorix.infra.text import describe_size, printable, read_stream
from vettorix.rounds.files.names import is_document, symbol_in
from vettorix.rounds.files.table import OVER_LIMIT_REMEDY

MAX_FILE_BYTES: Final = 16 << 20
MAX_TOTAL_BYTES: Final = 32 << 20
MAX_FOLDER_ENTRIES: Final = 1_000

_TEXT = {".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson"}
_WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods", ".numbers"}
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SAVE_AS_CSV = "it is a workbook or an archive. Save it as CSV, with the round ids as text."


def find_files(path: Path) -> list[Path]:
    """The file at `path`, or the files in that folder that may hold rounds, in name order."""
    with _reading(path):
        files = _list(path) if path.is_dir() else [path]
    total = sum(map(_measure, files))
    if total > MAX_TOTAL_BYTES:
        raise FileError(
            describe_path(path),
            f"its files hold {total:,} bytes, over the limit of {describe_size(MAX_TOTAL_BYTES)}. "
            + OVER_LIMIT_REMEDY,
        )
    return files


def read_file(file: Path) -> str:
    """The text of a file that `find_files` gave."""
    source = describe_path(file)
    with _reading(file), file.open("rb") as stream:
        if stream.peek().startswith(_WORKBOOK_MARKS):
            raise FileError(source, _SAVE_AS_CSV)
        return read_stream(stream, source, MAX_FILE_BYTES)


def describe_path(path: Path) -> str:
    """A path as messages name it."""
    return printable(str(path))


def _list(folder: Path) -> list[Path]:
    with os.scandir(folder) as scan:
        entries = [*islice(scan, MAX_FOLDER_ENTRIES + 1)]
    if len(entries) > MAX_FOLDER_ENTRIES:
        cause = (
            f"it has more than the limit of {MAX_FOLDER_ENTRIES:,} files. "
            "Put the rounds in a folder of their own."
        )
        raise FileError(describe_path(folder), cause)
    files = sorted(folder / entry.name for entry in entries if _is_candidate(entry))
    texts = [file for file in files if file.suffix.lower() in _TEXT]
    return texts + _unsaved_workbooks(files, texts)


def _is_candidate(entry: os.DirEntry[str]) -> bool:
    return not (entry.name.startswith((".", "~$")) or is_document(entry.name) or entry.is_dir())


def _unsaved_workbooks(files: Sequence[Path], texts: Sequence[Path]) -> list[Path]:
    """The workbooks whose symbol would be missing without a word if they were passed over."""
    saved = {None, *(symbol_in(file.stem) for file in texts)} if texts else set()
    workbooks = (file for file in files if file.suffix.lower() in _WORKBOOKS)
    return [file for file in workbooks if symbol_in(file.stem) not in saved]


def _measure(file: Path) -> int:
    with _reading(file):
        status = file.stat()
    if file.suffix.lower() in _WORKBOOKS:
        cause = _SAVE_AS_CSV
    elif not stat.S_ISREG(status.st_mode):
        # Opening a pipe would wait for ever for its writer.
        cause = "it is not a regular file. Save the rounds to a file first."
    elif status.st_size > MAX_FILE_BYTES:
        cause = (
            f"it is larger than the limit of {describe_size(MAX_FILE_BYTES)}. {OVER_LIMIT_REMEDY}"
        )
    else:
        return status.st_size
    raise FileError(describe_path(file), cause)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise FileError(describe_path(path), "there is no such file or folder.") from None
    except OSError as error:
        raise FileError(describe_path(path), f"it cannot be read ({error.strerror}).") from None

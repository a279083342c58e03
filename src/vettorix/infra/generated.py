"""Writing generated files into a folder that may hold the user's own."""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Final

from vettorix.errors import FileError
from vettorix.infra.files import require_replaceable, write_file

_CHECKSUMS: Final = ".vettorix-checksums"
"""The record of what was last written. A file such as a JSON array has no room for a mark."""

_HEADING: Final = "# Written by Vettorix, which replaces only the files that match these."


def write_generated(folder: Path, files: Mapping[str, str]) -> None:
    """Write each text under its name, making the folder if need be.

    Raises:
        FileError: If a file cannot be written, or is there and is not as this function left it.
            All are checked before any is written.
    """
    if str(folder) == "-":
        raise FileError("-", "several files cannot go to standard output. Give a folder's name.")
    record = folder / _CHECKSUMS
    lines = {name: _checksum_line(name, text.encode()) for name, text in files.items()}
    for name in files:
        require_replaceable(folder / name, "", "")
    require_replaceable(record, _HEADING, "Vettorix's record of the files that it wrote")
    # This run's own texts count too, so that one that was cut short can be repeated.
    ours = set(lines.values())
    if record.exists():
        ours.update(record.read_text("utf-8", errors="replace").splitlines())
    for name in files:
        path = folder / name
        if path.exists() and _checksum_line(name, path.read_bytes()) not in ours:
            raise FileError(
                str(path),
                "it was edited, or is not Vettorix's, so nothing was written. Move it away, or "
                "choose another folder.",
            )

    for name, text in files.items():
        write_file(folder / name, text)
    write_file(record, "\n".join([_HEADING, *lines.values(), ""]))


def _checksum_line(name: str, content: bytes) -> str:
    # Git may change line endings at a checkout, which is no edit.
    checksum = sha256(content.replace(b"\r\n", b"\n")).hexdigest()
    return f"{checksum}  {name}"

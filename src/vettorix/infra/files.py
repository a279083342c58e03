"""Writing a file so that it is either whole or as it was."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vettorix.errors import FileError
from vettorix.infra.home import PRIVATE_FILE, keep_private, make_folder_for


def write_file(path: Path, content: str | bytes, *, private: bool = False) -> None:
    """Write it, text as UTF-8, making the folder if need be. A link is followed, and stays one.

    A `private` file can be read by this user alone.
    """
    with _draft(path, private=private) as (draft, target):
        if private:
            draft.touch(PRIVATE_FILE)
            keep_private(draft)
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(target)


def require_new(path: Path) -> None:
    """Refuse, before any work is done, a file that exists or that could not be written."""
    if os.path.lexists(path):
        raise FileError(str(path), "it exists already. Move it away, or choose another name.")
    require_replaceable(path, "", "")


def require_replaceable(path: Path, mark: str, kind: str) -> None:
    """Refuse a file that cannot be written, or has content with no `mark` near its start."""
    with _draft(path) as (draft, target):
        draft.touch()
        with suppress(FileNotFoundError), target.open("rb") as file:
            if (start := file.read(300)) and mark.encode() not in start:
                raise FileError(str(path), f"it is not {kind}, so it was not replaced.")


@contextmanager
def _draft(path: Path, *, private: bool = False) -> Iterator[tuple[Path, Path]]:
    """A name beside the file, which is gone afterwards, and the file itself."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{target.name}.part"
    try:
        # Renaming over a device or a pipe would destroy it.
        if str(path) == "-" or (path.exists() and not path.is_file()):
            raise FileError(str(path), "it is not an ordinary file. Give a file's name.")
        if str(path).startswith("--"):
            raise FileError(str(path), "it looks like a flag. Give a file's name before it.")
        if private:
            make_folder_for(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft, target
    except (FileExistsError, NotADirectoryError):
        raise FileError(str(path), "a part of its path is a file, not a folder.") from None
    except OSError as error:
        raise FileError(str(path), f"it cannot be written ({error.strerror}).") from None
    finally:
        with suppress(OSError):
            draft.unlink()

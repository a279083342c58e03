"""A lock between processes, held on a file."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from vettorix.errors import BusyError, StorageError
from vettorix.infra.environment import to_path
from vettorix.infra.home import PRIVATE_FILE, keep_private, make_folder_for


@contextmanager
def lock(path: Path, *, busy: str | None = None, seconds: float = 0) -> Iterator[None]:
    """Wait for a lock; or, given the message `busy`, fail if another holds it for `seconds`."""
    path = to_path(path)
    with ExitStack() as held:
        try:
            make_folder_for(path)
            timeout = -1 if busy is None else seconds
            held.enter_context(FileLock(path, timeout=timeout, mode=PRIVATE_FILE))
            keep_private(path)
        except Timeout:
            raise BusyError(str(busy)) from None
        except OSError as error:
            raise StorageError(
                f"{path} cannot be written ({error.strerror}). "
                "Set VETTORIX_HOME to a folder that can."
            ) from None
        yield

"""Keeps a second learner out of a run. The system drops the lock when its process dies."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from scrim.errors import UserError
from scrim.storage.files import guarded
from scrim.storage.folders import RunFolder

WAIT_SECONDS = 1.0  # `scrim status` holds the lock for an instant


@contextmanager
def locked(folder: RunFolder) -> Iterator[None]:
    lock = FileLock(folder.lock)
    try:
        folder.path.mkdir(parents=True, exist_ok=True)
        lock.acquire(WAIT_SECONDS)
    except Timeout:
        raise UserError(
            f"Another learner is training in {folder.path}. Stop it, or choose another --out."
        ) from None
    except OSError as error:
        raise UserError(f"Cannot keep a run in {folder.path}: {error.strerror}.") from error
    try:
        with guarded(folder.path):
            yield
    finally:
        lock.release()


def is_locked(folder: RunFolder) -> bool:
    if not folder.lock.exists():
        return False
    try:
        with FileLock(folder.lock, timeout=0):
            return False
    except Timeout:
        return True
    except OSError:
        return False  # a read-only copy

"""Writing files so that a crash leaves the old one or the new one, and reading what people save."""

import codecs
import contextlib
import os
import secrets
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, TypeVar

from scrim.errors import ScrimError, UserError

UNFINISHED = ".scrim-part"
PATIENCE_SECONDS = 5.0
UTF16_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE

Result = TypeVar("Result")

_guarded: dict[Path, os.stat_result] = {}


class Held(ScrimError):
    """A file cannot be written now, most likely since another program on Windows has it open."""

    path: Path


@contextlib.contextmanager
def guarded(folder: Path) -> Iterator[None]:
    """Refuses writes into a folder once it has been moved, as they would begin another there."""
    before = dict(_guarded)
    _guarded.setdefault(folder, folder.stat())
    try:
        yield
    finally:
        if folder not in before:
            del _guarded[folder]


def _require_in_place(path: Path) -> None:
    for folder, identity in list(_guarded.items()):
        here = folder.is_dir() and os.path.samestat(folder.stat(), identity)
        if path.is_relative_to(folder) and not here:
            raise ScrimError(
                f"{folder} was moved or deleted while it trained, so training has stopped. To go "
                "on from its last checkpoint, name its new place with --out."
            )


def patiently(act: Callable[[], Result], wait: bool = True) -> Result:
    """Tries again for a while: Windows refuses a file that a reader or a virus scanner has open."""
    for _ in range(int(PATIENCE_SECONDS / 0.05) * wait):
        with contextlib.suppress(PermissionError):
            return act()
        time.sleep(0.05)
    return act()


def write_atomically(path: Path, data: bytes, *, durable: bool = True, wait: bool = True) -> None:
    """Replaces a file whole. Unless `durable`, a power cut may lose the new content."""
    with replacing(path, durable=durable, wait=wait) as file:
        file.write(data)


@contextlib.contextmanager
def replacing(path: Path, *, durable: bool = True, wait: bool = True) -> Iterator[BinaryIO]:
    """A file to write, which takes its name only once it is whole."""
    _require_in_place(path)
    part = path.with_name(f".{secrets.token_hex(6)}{UNFINISHED}")  # each write has its own
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with part.open("wb") as file:
            yield file
            _flush(file, durable)
        patiently(lambda: part.replace(path), wait)
        if durable and sys.platform != "win32":
            _sync_folder(path.parent)
    except BaseException as error:
        with contextlib.suppress(OSError):
            part.unlink()
        if isinstance(error, OSError):
            raise write_failure(path, error) from error
        raise


def clear_unfinished(folder: Path) -> None:
    """Deletes the parts of files and of exports that a crash has left."""
    for leftover in list(folder.rglob(f".*{UNFINISHED}")):
        with contextlib.suppress(OSError):  # it is in nobody's way
            shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()


def append(path: Path, data: bytes, *, durable: bool = False, wait: bool = True) -> None:
    _require_in_place(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with patiently(lambda: path.open("ab"), wait) as file:
            file.write(data)
            _flush(file, durable)
    except OSError as error:
        raise write_failure(path, error) from error


def write_failure(path: Path, error: OSError) -> ScrimError:
    message = (
        f"Could not write {path}: {error.strerror or error}. What was saved before is whole: "
        "mend this and run the same command again to go on from there."
    )
    with contextlib.suppress(OSError):
        if isinstance(error, PermissionError) and path.is_file():
            held = Held(message)
            held.path = path
            return held
    return ScrimError(message)


def _flush(file: BinaryIO, durable: bool) -> None:
    if durable:
        file.flush()
        os.fsync(file.fileno())


def _sync_folder(folder: Path) -> None:
    with contextlib.suppress(OSError):  # some network file systems cannot
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def read_text(path: Path, limit: int) -> str:
    """The text of a file that a person saved, in UTF-8 or UTF-16, with plain line ends."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > limit:
        raise UserError(f"{path} is over the limit of {limit:,} bytes.")
    try:
        text = data.decode("utf-16" if data.startswith(UTF16_MARKS) else "utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}, line {line}: this is not UTF-8. Save it as UTF-8.") from error
    if "\0" in text:
        raise UserError(f"{path} is neither UTF-8, nor UTF-16 with a BOM. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff")

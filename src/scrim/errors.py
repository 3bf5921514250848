"""Errors that reach the user as one message, with no traceback."""

import difflib
import errno
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

BAD_PATH = (errno.ENAMETOOLONG, errno.ENOTDIR, errno.EISDIR, errno.ELOOP, errno.EINVAL)


class ScrimError(Exception):
    """A failure whose message says all there is to say. The command line exits 1."""


class UserError(ScrimError):
    """A mistake in what the user gave. The command line exits 2."""


@contextmanager
def system_errors() -> Iterator[None]:
    """Turns the system's refusal of a path or of a write into one message, wherever it arose."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
        kind = UserError if error.filename and error.errno in BAD_PATH else ScrimError
        subject = f"use {error.filename}" if error.filename else "write the output"
        raise kind(f"Could not {subject}: {error.strerror}.") from error
    except RuntimeError as error:
        frame, _ = list(traceback.walk_tb(error.__traceback__))[-1]
        if frame.f_code.co_name != "expanduser":
            raise
        raise UserError(
            f"{frame.f_locals.get('self', 'A path')} begins with ~ and a name, and there is no "
            "such user. Your own home folder is ~/."
        ) from error


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about a word that is not among the choices."""
    choices = list(choices)
    if close := difflib.get_close_matches(word.lower(), choices, n=1):
        return f"Did you mean {close[0]}?"
    return f"Choose from: {', '.join(choices)}."


def printable(text: str) -> str:
    """Text from a user or a file, with whatever a terminal would obey spelled out."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def quoted(path: Path) -> str:
    """As it can be typed in any shell."""
    return f'"{path}"' if " " in str(path) else str(path)

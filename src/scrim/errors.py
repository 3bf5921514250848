"""Errors that reach the user as one message, with no traceback."""

import difflib
from collections.abc import Iterable


class ScrimError(Exception):
    """A failure whose message says all there is to say. The command line exits 1."""


class UserError(ScrimError):
    """A mistake in what the user gave. The command line exits 2."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about a word that is not among the choices."""
    choices = list(choices)
    if close := difflib.get_close_matches(word.lower(), choices, n=1):
        return f"Did you mean {close[0]}?"
    return f"Choose from: {', '.join(choices)}."


def printable(text: str) -> str:
    """Text from a user or a file, with whatever a terminal would obey spelled out."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)

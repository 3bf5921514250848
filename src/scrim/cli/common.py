"""Options and output that several commands share."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from scrim.base.errors import printable
from scrim.base.settings import whole_number


def count(text: str) -> int:
    try:
        if whole_number(text) < 0:
            raise ValueError(f"expected 0 or more, not {text}")
        return whole_number(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from error


Json = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]
Mode = Annotated[
    str | None, typer.Option(help="1v1, 2v2, 3v3 and so on. By default, the first policy's.")
]
Engine = Annotated[str, typer.Option(help="The physics: auto, native or python.")]
Temperature = Annotated[
    float, typer.Option(help="At 0 a policy takes its best action; at 1 it samples as in training.")
]
Seed = Annotated[int, typer.Option(parser=count, metavar="N", help="Seeds kickoffs and sampling.")]


def warn(message: str) -> None:
    print(printable(message), file=sys.stderr)


@contextmanager
def games_bar(total: int) -> Iterator[Callable[[int], None]]:
    """A progress bar on standard error, if that is a terminal."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Playing", total=total)
        yield lambda games: bar.advance(task, games)

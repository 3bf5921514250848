"""Options and output that several commands share."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from scrim.errors import UserError, printable
from scrim.settings import whole_number


def count(text: str) -> int:
    try:
        if whole_number(text) < 0:
            raise ValueError(f"expected 0 or more, not {text}")
        return whole_number(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from error


PLAYER = (
    "A run or population folder, a policy file, RUN@NAME, RUN@STEPS, idle, random, chaser, ace, "
    "necto, nexto, element, aimer, module:name or an RLBot bot.toml. Then any of +search, "
    "+kickoff, +temperature=T."
)

Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, as in ppo.epochs=2."),
]
Steps = Annotated[
    int | None,
    typer.Option(
        parser=count, metavar="N", help="Stop when the run has this many steps of its own."
    ),
]
NewPreset = Annotated[
    bool, typer.Option("--new-preset", help="Resume with today's preset, and not the stored one.")
]
Minutes = Annotated[float | None, typer.Option(metavar="M", help="Stop after this long.")]
Games = Annotated[
    int | None, typer.Option(parser=count, metavar="N", help="Full games for each pair. [20]")
]
Starts = Annotated[
    str | None,
    typer.Option(
        metavar="open|kickoff|FILE",
        help="Play points from these starts, each to the first goal or for 40 s. [open]",
    ),
]
Points = Annotated[
    int | None,
    typer.Option(
        parser=count, metavar="N", help="Points for each pair, two from each start. [768]"
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]
Mode = Annotated[
    str | None, typer.Option(help="1v1, 2v2, 3v3 and so on. By default, the first policy's.")
]
Engine = Annotated[str, typer.Option(help="The physics: auto, native or python.")]
Temperature = Annotated[
    float, typer.Option(help="At 0 a policy takes its best action; at 1 it samples as in training.")
]
Seed = Annotated[
    int, typer.Option(parser=count, metavar="N", help="Seeds the starts and sampling.")
]


def changes_from(
    assignments: list[str] | None, seed: str | None = None, workers: str | None = None
) -> list[tuple[str, Any]]:
    """The dotted keys and values of --set, and of the flags that stand for a setting."""
    from scrim.config.loading import assignment

    flags = {"seed": seed, "workers.count": workers}
    texts = [*(assignments or ()), *(f"{k}={v}" for k, v in flags.items() if v is not None)]
    return [assignment(text) for text in texts]


def warn(message: str) -> None:
    print(printable(message), file=sys.stderr)


def require_room(paths: Sequence[Path], endings: Sequence[str]) -> None:
    """Refuses an --out that is of another kind, or that would replace a file."""
    for path in paths:
        if path.suffix.lower() not in endings:
            raise UserError(f"--out takes a name that ends in {', '.join(endings)}, not {path}.")
        if path.exists():
            raise UserError(f"{path} already exists. Remove it, or choose another --out.")
        if file := next((folder for folder in path.parents if folder.is_file()), None):
            raise UserError(f"--out cannot be inside {file}, which is a file.")


def print_table(rows: Sequence[Mapping[str, str]], text_columns: int) -> None:
    """The keys as a heading, then the rows. Numbers, after the first columns, align right."""
    lines = [list(rows[0]), *([printable(cell) for cell in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (
            cell.ljust(width) if column < text_columns else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(line, widths, strict=True))
        )
        print("  ".join(cells).rstrip())


def rating_cells(row: Mapping[str, Any]) -> dict[str, str]:
    forms = {"rating": ".1f", "uncertainty": ".1f", "elo": ".0f", "games": ","}
    return {name: format(row[name], form) for name, form in forms.items()}


@contextmanager
def games_bar(total: int, doing: str = "Playing") -> Iterator[Callable[[int], None]]:
    """A progress bar on standard error, if that is a terminal."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(doing, total=total)
        yield lambda games: bar.advance(task, games)

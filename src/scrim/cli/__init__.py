"""The command line. Each command imports what it needs when it runs, so `--help` is quick."""

import io
import os
import sys
from importlib import metadata
from typing import Annotated

import typer

from scrim.cli.ban import ban
from scrim.cli.check import check
from scrim.cli.common import warn
from scrim.cli.dashboard import dashboard
from scrim.cli.distill import distill
from scrim.cli.doctor import doctor
from scrim.cli.export import export
from scrim.cli.fetch import fetch
from scrim.cli.importing import import_checkpoint
from scrim.cli.init import init
from scrim.cli.match import match
from scrim.cli.play import play
from scrim.cli.population import population
from scrim.cli.ratings import ratings
from scrim.cli.record import record
from scrim.cli.redis_config import redis_config
from scrim.cli.report import report
from scrim.cli.rollback import rollback
from scrim.cli.states import states
from scrim.cli.status import status
from scrim.cli.sweep import sweep
from scrim.cli.tournament import tournament
from scrim.cli.train import train
from scrim.cli.watch import watch
from scrim.cli.worker import worker
from scrim.errors import ScrimError, UserError, system_errors

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
COMMANDS = (
    *(train, init, check, doctor, status, rollback, distill, population, sweep),
    *(match, report, tournament, ratings, fetch),
    *(watch, play, record, dashboard, states, export),
    *(worker, ban, redis_config),
)
for command in COMMANDS:
    app.command()(command)
app.command("import")(import_checkpoint)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"scrim {metadata.version('scrim-rl')}")
        raise typer.Exit


@app.callback()
def _scrim(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Train Rocket League bots by self-play."""


def _flush_output() -> None:
    """Python would do it at exit, and report a full disk or a closed pipe in its own words."""
    try:
        print(end="", flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # redirected on Windows, it is not UTF-8
            stream.reconfigure(errors="backslashreplace")
    try:
        with system_errors():
            try:
                app(arguments, prog_name="scrim")
            finally:
                _flush_output()
    except ScrimError as error:
        warn(f"Error: {error}")
        sys.exit(2 if isinstance(error, UserError) else 1)

"""`scrim fetch`"""

import textwrap
from typing import Annotated

import typer

from scrim.errors import UserError, printable, suggestion


def fetch(
    name: Annotated[str, typer.Argument(help="necto, nexto or element.")],
    url: Annotated[
        str | None, typer.Option(help="A mirror of the file. Its hash is checked all the same.")
    ] = None,
) -> None:
    """Download a pretrained player to this user's cache."""
    from scrim.games.registry import every_bot

    bots = every_bot()
    downloads = {known: bot.download for known, bot in bots.items() if bot.download}
    if not (download := downloads.get(name.strip().lower())):
        raise UserError(f"There is no {name} to fetch. {suggestion(name, downloads)}")
    if not download.is_cached():
        download.fetch(url)
    print(printable(f"{download.path} has the official SHA-256."))
    print(textwrap.fill(download.licence, 80, break_long_words=False, break_on_hyphens=False))

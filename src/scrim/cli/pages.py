"""Options of the commands that serve a page, or show play."""

from typing import Annotated

from typer import Argument, Option

from scrim.cli.common import PLAYER

Host = Annotated[str, Option(help="Where to listen. 0.0.0.0 lets other machines see the page.")]
Port = Annotated[int | None, Option(metavar="N", help="The page's port. By default, a free one.")]
Browser = Annotated[bool, Option(help="Open the page in a browser.")]
Shown = Annotated[
    str, Argument(help=f"{PLAYER} Alone, a run plays as it trains. A preset or .toml is previewed.")
]
ShownTemperature = Annotated[
    float | None,
    Option(help="At 0 a policy takes its best action; at 1 it samples. [0, and 1 for a run alone]"),
]
RLViser = Annotated[bool, Option("--rlviser", help="Also stream the match to RLViser.")]

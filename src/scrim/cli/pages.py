"""Options of the commands that serve a page."""

from typing import Annotated

from typer import Option

Host = Annotated[str, Option(help="Where to listen. 0.0.0.0 lets other machines see the page.")]
Port = Annotated[int | None, Option(metavar="N", help="The page's port. By default, a free one.")]
Browser = Annotated[bool, Option(help="Open the page in a browser.")]
RLViser = Annotated[bool, Option("--rlviser", help="Also stream the match to RLViser.")]

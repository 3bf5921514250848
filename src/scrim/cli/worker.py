"""`scrim worker`"""

import socket
from typing import Annotated

from typer import Argument, Option

from scrim.base.errors import UserError
from scrim.base.settings import choice
from scrim.cli.common import count


def worker(
    url: Annotated[str, Argument(help="The server, as in redis://worker@host:6379.")],
    name: Annotated[
        str | None, Option(help="Who gets the credit. By default, this machine's name.")
    ] = None,
    workers: Annotated[
        int | None, Option(parser=count, metavar="N", help="Processes. By default, one a core.")
    ] = None,
    config: Annotated[
        str | None, Option(metavar="FILE", help="Your copy of settings that name Python code.")
    ] = None,
    send: Annotated[
        str, Option(help="states, observations, or auto: states where the run allows it.")
    ] = "auto",
) -> None:
    """Play for a learner on another machine."""
    from scrim.config.model import MAX_WORKERS
    from scrim.exchange.remote.offer import Copy
    from scrim.exchange.remote.parcels import MAX_NAME, worker_name
    from scrim.exchange.remote.server import Server
    from scrim.runs.volunteering import Volunteer

    try:
        send = choice(send, ("auto", "states", "observations"))
    except ValueError as error:
        raise UserError(f"--send: {error}") from error
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise UserError(f"--workers must be from 1 to {MAX_WORKERS}, not {workers}.")
    name = worker_name(socket.gethostname()[:MAX_NAME] if name is None else name)
    Volunteer(Server.parse(url), name, workers, Copy(config) if config else None, send).serve()

"""`scrim worker`"""

from typing import Annotated

from typer import Argument, Option

from scrim.cli.common import count
from scrim.errors import UserError
from scrim.settings import chosen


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
    from scrim.config.schema import MAX_WORKERS
    from scrim.runs.volunteer import Volunteer
    from scrim.workers.redis.address import Server
    from scrim.workers.redis.chunks import worker_name
    from scrim.workers.redis.manifest import LocalConfig

    send = chosen("--send", send, ("auto", "states", "observations"))
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise UserError(f"--workers must be from 1 to {MAX_WORKERS}, not {workers}.")
    name, server, local = (
        worker_name(name),
        Server.parse(url),
        LocalConfig(config) if config else None,
    )
    Volunteer(server, name, workers, local, send).serve()

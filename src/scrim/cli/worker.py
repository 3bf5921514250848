"""`scrim worker`"""

from typing import Annotated

from typer import Argument, Option

from scrim.base.errors import UserError
from scrim.base.settings import chosen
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
    device: Annotated[str, Option(help="Where the actors run: cpu, or cuda.")] = "cpu",
) -> None:
    """Play for a learner on another machine."""
    from scrim.config.model import MAX_WORKERS
    from scrim.exchange.remote.offer import Copy
    from scrim.exchange.remote.parcels import worker_name
    from scrim.exchange.remote.server import Server
    from scrim.policies.cuda import require_cuda
    from scrim.runs.volunteering import Volunteer

    send = chosen("--send", send, ("auto", "states", "observations"))
    if (device := chosen("--device", device, ("cpu", "cuda"))) == "cuda":
        require_cuda("--device", "cpu")
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise UserError(f"--workers must be from 1 to {MAX_WORKERS}, not {workers}.")
    name, server, copy = worker_name(name), Server.parse(url), Copy(config) if config else None
    Volunteer(server, name, workers, copy, send, device).serve()

"""Scrim from Python."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from scrim.callback import Callback
from scrim.errors import UserError, system_errors
from scrim.models.policy import Policy
from scrim.players.loaded import LoadedPlayer
from scrim.players.match import MatchConfig, play_match
from scrim.players.resolve import policy_file, resolve_player
from scrim.runs import launch
from scrim.runs.request import Request
from scrim.settings import number, whole_number
from scrim.storage.bundle import Bundle
from scrim.training.progress import Limits
from scrim.workers.redis.address import Server


@system_errors()
def train(
    config: str | Path | Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    *,
    steps: float | None = None,
    minutes: float | None = None,
    settings: Mapping[str, Any] | None = None,
    start_from: str | Path | None = None,
    reset_steps: bool = False,
    new_preset: bool = False,
    redis: str | None = None,
    callbacks: Iterable[Callback] = (),
) -> dict[str, Any]:
    """Trains as `scrim train` does, and gives what `scrim status --json` prints.

    `config` is a preset, a TOML file, or the same tables as a dict. `settings` is laid over it by
    dotted key, like `--set`. A function or a class may stand for its `module:name`. In a script,
    call this under `if __name__ == "__main__":`.
    """
    server = None if redis is None else Server.parse(redis)
    own = list(callbacks) if isinstance(callbacks, Iterable) else [callbacks]
    if not all(isinstance(callback, Callback) for callback in own):
        raise UserError(f"callbacks takes a list of instances of scrim.Callback, not {own!r:.80}.")
    assignments = list((settings or {}).items())
    request = Request(
        config,
        out,
        assignments,
        start_from,
        reset_steps,
        server,
        callbacks=own,
        new_preset=new_preset,
    )
    steps = None if steps is None else _count("steps", steps)
    minutes = None if minutes is None else _checked("minutes", minutes, number)
    return launch.train(request, Limits(steps, minutes))


@system_errors()
def match(
    a: str | Path,
    b: str | Path,
    *,
    mates: str | Path | Iterable[str | Path] = (),
    opponent_mates: str | Path | Iterable[str | Path] = (),
    mode: str | None = None,
    games: int | None = None,
    starts: str | Path | None = None,
    points: int | None = None,
    engine: str = "auto",
    temperature: float = 0.0,
    seed: int = 0,
) -> dict[str, Any]:
    """Plays full games or points as `scrim match` does, and gives what its `--json` prints."""
    first, second = (resolve_player(str(spec), typed=True) for spec in (a, b))
    match_config = MatchConfig.choose(
        [first, second],
        mode,
        None if games is None else _count("games", games),
        str(engine),
        _checked("temperature", temperature, number),
        None if starts is None else str(starts),
        None if points is None else _count("points", points),
        (_players(mates), _players(opponent_mates)),
    )
    return play_match(first, second, match_config, _count("seed", seed))


@system_errors()
def load_policy(player: str | Path) -> Policy:
    """The policy of a run folder, `RUN@NAME`, a policy file or a checkpoint."""
    path = policy_file(player)
    return Policy.from_bundle(Bundle.load(path, "policy", "checkpoint"), path)


def _players(specs: str | Path | Iterable[str | Path]) -> list[LoadedPlayer]:
    specs = [specs] if isinstance(specs, str | Path) else specs
    return [resolve_player(str(spec), typed=True) for spec in specs]


def _count(name: str, value: float) -> int:
    return int(_checked(name, value, whole_number))


def _checked(name: str, value: object, parse: Callable[[object], float]) -> float:
    try:
        return parse(value)
    except ValueError as error:
        raise UserError(f"{name}: {error}.") from error

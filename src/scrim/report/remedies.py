"""The one command that trains a weakness away, written so that any shell reads it alike."""

import itertools
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from scrim.errors import UserError
from scrim.games.rocket.settings import RocketSettings
from scrim.models.policy import Policy
from scrim.players.loaded import LoadedPlayer
from scrim.report.advice import settings_for
from scrim.report.measures import TEAM_PLAY
from scrim.report.names import bare_name
from scrim.runs.layering import new_settings
from scrim.runs.request import Request
from scrim.runs.restore import load_source
from scrim.settings import value_at

MINUTES = 30
PLAIN = re.compile(r"\w[\w./:@=+-]*|/[\w./@=+-]*")
# Even between double quotes, one of cmd.exe, PowerShell and bash gives each of these a meaning.
UNQUOTABLE = re.compile(r'["$`\\!%\u201c-\u201e]')


@dataclass(frozen=True)
class Remedy:
    settings: dict[str, float]  # by dotted key
    toml: str  # the same, for a settings file
    command: str | None
    note: str | None  # why there is no command, or where to run it


def remedy(weakness: str, player: LoadedPlayer, mode: str, shared: bool = False) -> Remedy:
    """One that is `shared` names no folder outside the current one."""
    settings = settings_for(weakness, player.policy)
    if settings and weakness in TEAM_PLAY:
        settings = _half_in(mode, player.policy) | settings
    command = note = None
    if not settings:
        note = "No setting is known to mend this."
    elif not player.policy:
        note = "Scrim cannot train on from this player. These settings train the skill in a run."
    elif refusal := _refusal(player, settings):
        cause = "." if shared else f": {refusal}"
        note = f"These settings train the skill, but a new run from this bot refuses them{cause}"
    else:
        command, note = _command(weakness, player, settings, shared)
    return Remedy(settings, _as_toml(settings), command, note)


def _half_in(mode: str, policy: Policy | None) -> dict[str, float]:
    """Gives the mode at least half of the steps. The others stay, so that none is forgotten."""
    if not (policy and isinstance(policy.game, RocketSettings)):
        return {f"game.modes.{mode}": 1}
    shares = {name: value_at(share, policy.steps) for name, share in policy.game.modes.items()}
    own = shares.pop(mode, 0)
    others = sum(shares.values())
    return {} if own >= others else {f"game.modes.{mode}": float(f"{others:.3g}")}


def _refusal(player: LoadedPlayer, settings: Mapping[str, float]) -> str | None:
    request = Request(assignments=list(settings.items()), start_from=player.name)
    try:
        new_settings(request, [load_source(player.name, lambda _: None)], lambda _: None)
    except UserError as error:
        return str(error)
    return None


def _command(
    weakness: str, player: LoadedPlayer, settings: Mapping[str, float], shared: bool
) -> tuple[str | None, str | None]:
    """With a note, if it needs one."""
    source, folder, note = Path(player.name).expanduser().resolve(), Path.cwd().resolve(), None
    # From above the home folder, a relative path tells as much as a full one.
    private = folder not in source.parents or folder in Path.home().parents
    if shared and private and folder != source.parent:
        folder = source.parent
        note = f"Run it in the folder that holds {source.name}."
    path = (source.relative_to(folder) if folder in source.parents else source).as_posix()
    path = f"./{path}" if path.startswith("-") else path
    if UNQUOTABLE.search(path) or not path.isprintable():
        return None, (
            "Shells read a character of this bot's path in different ways. Give these settings to "
            "scrim train --from yourself, or rename the bot."
        )
    name = "-".join([*re.findall(r"\w+(?:\.\w+)*", bare_name(player)), weakness])
    names = (f"runs/{name}" + f"-{n}" * (n > 1) for n in itertools.count(1))
    out = next(name for name in names if not os.path.lexists(folder / name))
    words = ["--from", _quoted(path), "--out", out, "--minutes", str(MINUTES)]
    words += [f"--set {_quoted(f'{key}={weight:g}')}" for key, weight in settings.items()]
    return " ".join(["scrim train", *words]), note


def _quoted(word: str) -> str:
    return word if PLAIN.fullmatch(word) else f'"{word}"'


def _as_toml(settings: Mapping[str, float]) -> str:
    tables: dict[str, list[str]] = {}
    for key, weight in settings.items():
        *table, name = key.split(".", 2)
        tables.setdefault(f"[{'.'.join(table)}]", []).append(f"{name} = {weight:g}")
    return "\n".join(line for header, lines in tables.items() for line in (header, *lines))

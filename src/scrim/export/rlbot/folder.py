"""A policy as an RLBot v5 folder that needs neither PyTorch nor an installed Scrim."""

import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path, PurePosixPath

from scrim.errors import UserError
from scrim.export.onnx import to_onnx
from scrim.export.rlbot import CRITIC, LEFT_OUT, MODEL, OWN_CODE
from scrim.export.rlbot.launching import build_files, launchers
from scrim.export.rlbot.profile import Profile
from scrim.export.sources import HEAVY, Sources
from scrim.games.rocket.adapters.batch import playing_origins
from scrim.games.rocket.bots.official import LICENCE
from scrim.games.rocket.engines import mesh_folder
from scrim.games.rocket.settings import RocketSettings
from scrim.players.loaded import LoadedPlayer
from scrim.search.planner import LEAST_BUDGET
from scrim.storage.files import UNFINISHED, write_failure
from scrim.usercode.imports import is_reference
from scrim.usercode.snapshot import imports_in, module_of

CLIENT = "rlbot==2.0.0b56"  # a pre-release: plain `rlbot` is version 4
NUMPY = "numpy>=1.26"  # either major version, since new Pythons have only NumPy 2
PHYSICS = "rocketsim==2.2.1"
MESHES = "scrim/games/rocket/engines/collision_meshes"
PROGRAM = "scrim.export.rlbot"
RLGYM_STATES = {1: "rlgym.utils.gamestates", 2: "rlgym.rocket_league.api"}  # by version

SCRIPT = '''"""RLBot runs this. `kickoff`, `temperature` and `search` are yours to change."""

from multiprocessing import freeze_support
from pathlib import Path

if __name__ == "__main__":
    freeze_support()  # in an executable, the search's process starts here too
    from {program}.bot import play

    play(
        Path(__file__).parent,
        "{agent_id}",
        kickoff={kickoff},
        temperature={temperature},
        search={search},  # the most simulated steps for a decision; 0 plays without search
    )
'''
README = """# {name}

A Rocket League bot for RLBot v5, trained with Scrim. It is for offline play only.

1. On Windows, double-click `setup.cmd`. It needs Python {pythons}, which need not be on the PATH.
   On Linux, run `python3 -m venv venv && venv/bin/pip install -r requirements.txt`.
2. Add this folder in RLBot, and start a match.

Play at 120 FPS, with V-Sync off. At a lower rate the bot gets fewer packets, and plays worse.

`bob.toml` and `bot.spec` build the bot for RLBot's botpack. To make an executable yourself, install
`pyinstaller` in `venv`, and run `pyinstaller bot.spec`.

`scrim/` is a part of Scrim, under the Apache License 2.0.
"""
NOTICE = "NOTICE.txt"
NOTICE_README = f"\nThis bot learned from Necto or Nexto. `{NOTICE}` has their licence's terms.\n"
SEARCH_README = """
This bot searches before it acts, in a second process that uses up to one core. Check that
a tournament's rules on CPU use allow that. `search=0` in `bot.py` turns it off. The arena's meshes
in `scrim/` are from RLGym's package, and their licence is beside them.
"""
TRIAL = f"""import sys
sys.modules["torch"] = None
sys.path.insert(0, ".")
from pathlib import Path
from {PROGRAM}.driver import Driver
folder = Path().resolve()
Driver.in_folder(folder, 0.0)
if (folder / "{CRITIC}").exists():
    from {PROGRAM}.searcher import warmed_up
    warmed_up(folder, {LEAST_BUDGET}, 0.0)
"""


@dataclass(frozen=True)
class BotFolder:
    gap: float
    own_files: list[str]
    has_notice: bool


def to_rlbot(
    player: LoadedPlayer, out: Path, include: Sequence[Path], profile: Profile
) -> BotFolder:
    """Writes the folder whole or not at all, once its bot has started up without PyTorch."""
    player = player.in_built_in_game()
    policy, modifiers = player.policy, player.modifiers
    assert policy
    if not isinstance(game := policy.game, RocketSettings):
        raise UserError("Only a policy for Rocket League can be an RLBot bot. Try --to onnx.")
    pictures = profile.pictures(game.hitbox)
    player.try_out(game, next(iter(game.modes)))
    modules = list(map(module_of, game.playing_code))
    own_files = _included(include)
    model = to_onnx(policy)
    for_search = _for_search(player) if modifiers.search else {}
    if for_search:
        extras = policy.critic.extras if policy.critic else ()
        modules += [f"{PROGRAM}.searcher", *map(module_of, filter(is_reference, extras))]
    # A part is given RLGym's state, even where its own file imports nothing of RLGym's.
    states = [RLGYM_STATES[origin.version] for origin in playing_origins(game) if origin]
    stock = bool(states)  # such parts often share a file with a training script
    sources = Sources.of([f"{PROGRAM}.bot", "scrim.rocket", *modules, *states], policy.code, stock)
    own = sources.own | own_files
    # RLBot tells bots apart by this id, so two exports may meet.
    slug = re.sub(r"[^a-z0-9]+", "-", profile.name.lower()).strip("-") or "bot"
    agent_id = f"scrim/{slug}-{hashlib.sha256(model.data).hexdigest()[:8]}"
    choices = vars(modifiers) | {"agent_id": agent_id, "temperature": modifiers.temperature or 0.0}
    newest = _newest_python(sources)
    pythons = f"3.11 or 3.{newest}" if newest else "3.11 or later"
    noticed = not {"necto", "nexto"}.isdisjoint(policy.taught_by)
    notice = f"{profile.name} learned from Necto or Nexto. {LICENCE}" * noticed
    texts = {
        "bot.py": SCRIPT.format(program=PROGRAM, **choices),
        "bot.toml": profile.bot_toml(agent_id, game, policy.age, notice),
        "requirements.txt": _requirements(sources),
        "README.md": README.format(name=profile.name, pythons=pythons)
        + SEARCH_README * bool(for_search)
        + NOTICE_README * noticed,
    }
    copies = sources.scrim | {OWN_CODE / place: data for place, data in own.items()}
    files = {MODEL: model.data} | for_search | {str(place): data for place, data in copies.items()}
    if sources.left_out:
        files[LEFT_OUT] = "".join(f"{package}\n" for package in sorted(sources.left_out)).encode()
    if noticed:
        files[NOTICE] = f"{notice}\n".encode()
    data = [place for place in files if not (place.startswith("scrim/") and place.endswith(".py"))]
    hidden = _hidden_imports(["scrim.rocket", *modules, *states], sources)
    texts |= launchers(pythons, newest)
    texts |= build_files(slug, data, hidden, {HEAVY, *sources.left_out})
    try:
        _write(out, files | pictures | {place: text.encode() for place, text in texts.items()})
    except OSError as error:
        raise write_failure(out, error) from error
    return BotFolder(model.gap, sorted(map(str, own)), noticed)


def _for_search(player: LoadedPlayer) -> dict[str, bytes]:
    """The critic, and the arena's meshes in the place where the physics looks for them."""
    files, meshes = {CRITIC: to_onnx(player.critics_policy, critic=True).data}, mesh_folder()
    for path in filter(Path.is_file, meshes.rglob("*")):
        files[f"{MESHES}/{path.relative_to(meshes).as_posix()}"] = path.read_bytes()
    return files


def _included(paths: Sequence[Path]) -> dict[PurePosixPath, bytes]:
    """Each keeps its place below the current folder, or else goes beside the user's modules."""
    places, here = {}, Path.cwd().resolve()
    for path in paths:
        if not (file := path.expanduser().resolve()).is_file():
            raise UserError(f"--include: there is no file {path}.")
        parts = file.relative_to(here).parts if file.is_relative_to(here) else [file.name]
        places[PurePosixPath(*parts)] = file.read_bytes()
    return places


def _hidden_imports(modules: list[str], sources: Sources) -> set[str]:
    """The user's code goes into an executable as data, so PyInstaller does not see its imports."""
    own = {place.parts[0].partition(".")[0] for place in sources.own} | sources.left_out
    imports = [name for p, text in sources.own.items() for name, _ in imports_in(str(p), text)]
    return {name for name in [*modules, *imports] if name.partition(".")[0] not in {*own, HEAVY}}


def _newest_python(sources: Sources) -> int | None:
    """A bot with an RLGym part needs RLGym, which needs NumPy 1."""
    return 12 if any(package.lower().startswith("rlgym") for package in sources.packages) else None


def _requirements(sources: Sources) -> str:
    """The releases in use here, or later ones of the same major version."""
    lines = [CLIENT, NUMPY] + [PHYSICS] * ("rocketsim" in sources.packages)
    for package in sorted(sources.packages - {"rlbot", "numpy", "rocketsim"}, key=str.lower):
        release = re.match(r"\d+\.\d+", metadata.version(package))
        lines.append(f"{package}~={release[0]}" if release else package)
    return "\n".join(lines) + "\n"


def _write(out: Path, files: dict[str, bytes]) -> None:
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(UNFINISHED, ".", out.parent) as scratch:
        folder = Path(scratch, "bot")
        for place, data in files.items():
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            (folder / place).write_bytes(data)
        _try_out(folder)
        if out.is_dir():  # empty, and perhaps somebody's current folder
            for entry in list(folder.iterdir()):
                shutil.move(entry, out)
        else:
            folder.rename(out)


def _try_out(folder: Path) -> None:
    command = [sys.executable, "-B", "-E", "-c", TRIAL]
    trial = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if trial.returncode:
        cause = trial.stderr.rpartition("UserError: ")[2].strip()[-600:]
        raise UserError(
            "The bot would not start from its own folder, without PyTorch. If your code reads a "
            f"file, add it with --include FILE. The cause: {cause.replace(str(folder), '')}"
        )

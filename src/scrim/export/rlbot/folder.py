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

import tomlkit

from scrim.errors import UserError
from scrim.export.onnx import to_onnx
from scrim.export.rlbot import CRITIC, LEFT_OUT, MODEL, OWN_CODE
from scrim.export.sources import Sources
from scrim.games.rocket.adapters.batch import playing_origins
from scrim.games.rocket.engines import mesh_folder
from scrim.games.rocket.settings import RocketSettings
from scrim.players.loaded import LoadedPlayer
from scrim.search.planner import LEAST_BUDGET
from scrim.storage.files import UNFINISHED, write_failure
from scrim.usercode.imports import is_reference
from scrim.usercode.snapshot import module_of

CLIENT = "rlbot==2.0.0b56"  # a pre-release: plain `rlbot` is version 4
NUMPY = "numpy>=1.26"  # either major version, since new Pythons have only NumPy 2
PHYSICS = "rocketsim==2.2.1"
MESHES = "scrim/games/rocket/engines/collision_meshes"
PROGRAM = "scrim.export.rlbot"
RLGYM_STATES = {1: "rlgym.utils.gamestates", 2: "rlgym.rocket_league.api"}  # by version
# The game's product ids of a car with each hitbox. Plank is the Paladin, and hybrid the Venom.
CAR_IDS = {"octane": 23, "dominus": 403, "plank": 24, "breakout": 22, "hybrid": 31, "merc": 30}

SCRIPT = '''"""RLBot runs this. `kickoff`, `temperature` and `search` are yours to change."""

from pathlib import Path

from {program}.bot import play

if __name__ == "__main__":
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

1. With Python {pythons}, run `python -m pip install -r requirements.txt` in this folder.
2. Add this folder in RLBot, and start a match.

RLBot starts the bot with the `run_command` in `bot.toml`. If you install into a virtual
environment, name its Python there. `scrim/` is a part of Scrim, under the Apache License 2.0.
"""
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


def to_rlbot(player: LoadedPlayer, out: Path, include: Sequence[Path]) -> BotFolder:
    """Writes the folder whole or not at all, once its bot has started up without PyTorch."""
    player = player.in_built_in_game()
    policy, modifiers = player.policy, player.modifiers
    assert policy
    if not isinstance(game := policy.game, RocketSettings):
        raise UserError("Only a policy for Rocket League can be an RLBot bot. Try --to onnx.")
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
    name = out.resolve().name
    # RLBot tells bots apart by this id, so two exports may meet.
    slug = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")
    agent_id = f"scrim/{slug or 'bot'}-{hashlib.sha256(model.data).hexdigest()[:8]}"
    choices = vars(modifiers) | {"agent_id": agent_id, "temperature": modifiers.temperature or 0.0}
    loadout = {"car_id": CAR_IDS[game.hitbox]}
    texts = {
        "bot.py": SCRIPT.format(program=PROGRAM, **choices),
        "bot.toml": _bot_toml(name, agent_id, policy.age),
        "loadout.toml": tomlkit.dumps({"blue_loadout": loadout, "orange_loadout": loadout}),
        "requirements.txt": _requirements(sources),
        "README.md": README.format(name=name, pythons=_pythons(sources))
        + SEARCH_README * bool(for_search),
    }
    if sources.left_out:
        texts[LEFT_OUT] = "".join(f"{package}\n" for package in sorted(sources.left_out))
    copies = sources.scrim | {OWN_CODE / place: data for place, data in own.items()}
    files = {MODEL: model.data} | {place: text.encode() for place, text in texts.items()}
    try:
        _write(out, files | for_search | {str(place): data for place, data in copies.items()})
    except OSError as error:
        raise write_failure(out, error) from error
    return BotFolder(model.gap, sorted(map(str, own)))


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


def _bot_toml(name: str, agent_id: str, steps: int) -> str:
    settings = {"name": name, "agent_id": agent_id, "loadout_file": "loadout.toml"}
    settings |= {"run_command": "python bot.py", "run_command_linux": "python3 bot.py"}
    details = {"description": f"Trained with Scrim for {steps:,} steps.", "language": "Python"}
    return tomlkit.dumps({"settings": settings, "details": details})


def _pythons(sources: Sources) -> str:
    """A bot with an RLGym part needs RLGym, which needs NumPy 1."""
    needs_rlgym = any(package.lower().startswith("rlgym") for package in sources.packages)
    return "3.11 or 3.12" if needs_rlgym else "3.11 or later"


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

"""`scrim export`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from scrim.cli.common import Temperature, warn
from scrim.errors import UserError, printable
from scrim.settings import chosen, require_temperature
from scrim.storage.files import write_atomically
from scrim.storage.folders import PopulationFolder, RunFolder

# With a name for each.
FORMS = {"rlbot": "bot", "onnx": "bot.onnx", "torchscript": "bot.pt", "rlgym-ppo": "rlgym-ppo"}


def export(
    player: Annotated[
        str,
        Argument(
            help="A run folder, a policy file, a checkpoint or RUN@NAME. For an RLBot bot, then "
            "any of +search, +kickoff, +temperature=T."
        ),
    ],
    to: Annotated[str, Option(metavar="|".join(FORMS), help="What to make.")],
    out: Annotated[Path, Option(metavar="PATH", help="The new folder or file.")],
    kickoff: Annotated[bool, Option("--kickoff", help="The same as PLAYER+kickoff.")] = False,
    temperature: Temperature = 0.0,
    include: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A file that your own code reads, to go with the RLBot bot."),
    ] = None,
) -> None:
    """Make an RLBot bot, an ONNX or TorchScript file, or an rlgym-ppo checkpoint of a policy."""
    to = chosen("--to", to, FORMS)
    require_temperature(temperature)
    if to != "rlbot" and (kickoff or temperature or include):
        raise UserError("--kickoff, --temperature and --include are for --to rlbot.")
    out = out.expanduser()
    if out.exists() and not (to == "rlbot" and out.is_dir() and not any(out.iterdir())):
        if RunFolder(out).config.is_file() or PopulationFolder(out).rounds.is_file():
            raise UserError(
                f"{out} is a run's own folder. --out names something new for the export to make, "
                f"such as {out / FORMS[to]}."
            )
        raise UserError(
            f"{out} already exists, and an export replaces nothing. Choose another --out."
        )
    print(printable(_export(player, to, out, kickoff, temperature, include or [])))


def _export(
    player: str, to: str, out: Path, kickoff: bool, temperature: float, include: list[Path]
) -> str:
    from scrim.export.onnx import to_onnx
    from scrim.export.rlbot.folder import to_rlbot
    from scrim.export.rlgym_ppo import to_rlgym_ppo
    from scrim.export.torchscript import to_torchscript
    from scrim.players.resolve import resolve_player
    from scrim.runs.restore import load_source

    loaded = resolve_player(player, typed=True)
    if to != "rlbot" and loaded.modifiers:
        raise UserError(f"{loaded.modifiers} is for --to rlbot. Other forms hold only the network.")
    if not (policy := loaded.policy):
        raise UserError(f"{player} is not a policy trained with Scrim, so it cannot be exported.")
    wrote = "Wrote {}. Its largest difference from the policy in a trial was {:.2g}."
    if to == "rlgym-ppo":
        gap, advice = to_rlgym_ppo(policy, load_source(player, warn), out)
        return "\n".join([wrote.format(out, gap), *advice])
    if to != "rlbot":
        exported = (to_onnx if to == "onnx" else to_torchscript)(policy)
        write_atomically(out, exported.data)
        return wrote.format(out, exported.gap)
    modifiers = loaded.modifiers.with_flags(kickoff, temperature or None)
    folder = to_rlbot(replace(loaded, modifiers=modifiers), out, include)
    lines = [wrote.format(out, folder.gap)]
    lines += [f"Your files in it: {', '.join(folder.own_files)}."] * bool(folder.own_files)
    lines.append("Copy it to the PC with the game, and follow its README.md. Play offline only.")
    return "\n".join(lines)

"""`scrim export`"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from scrim.cli.common import Temperature, warn
from scrim.errors import UserError, printable
from scrim.settings import chosen, require_temperature
from scrim.storage.files import write_atomically
from scrim.storage.folders import PopulationFolder, RunFolder

if TYPE_CHECKING:
    from scrim.models.policy import Policy

WROTE = "Wrote {}. Its largest difference from the policy in a trial was {:.2g}."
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
    name: Annotated[
        str | None, Option(help="The RLBot bot's name. By default it is the folder's.")
    ] = None,
    author: Annotated[str | None, Option(help="Who made the RLBot bot.")] = None,
    link: Annotated[str | None, Option(metavar="URL", help="Where its source is public.")] = None,
    logo: Annotated[Path | None, Option(metavar="PNG", help="Its logo, of 400 by 300.")] = None,
    loadout: Annotated[
        Path | None, Option(metavar="FILE", help="Its car, as an RLBot loadout.toml.")
    ] = None,
    taught_by: Annotated[
        str | None,
        Option(metavar="necto|nexto", help="Adds that bot's licence, if Scrim does not know to."),
    ] = None,
) -> None:
    """Make an RLBot bot, an ONNX or TorchScript file, or an rlgym-ppo checkpoint of a policy."""
    to = chosen("--to", to, FORMS)
    require_temperature(temperature)
    for_a_bot = {
        "kickoff": kickoff,
        "temperature": temperature,
        "include": include,
        "name": name,
        "author": author,
        "link": link,
        "logo": logo,
        "loadout": loadout,
        "taught-by": taught_by,
    }
    for flag, value in for_a_bot.items():
        if value and to != "rlbot":
            raise UserError(f"--{flag} is for --to rlbot.")
    teachers = () if taught_by is None else (chosen("--taught-by", taught_by, ("necto", "nexto")),)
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
    from scrim.players.resolve import resolve_player

    loaded = resolve_player(player, typed=True)
    if to != "rlbot" and loaded.modifiers:
        raise UserError(f"{loaded.modifiers} is for --to rlbot. Other forms hold only the network.")
    if not (policy := loaded.policy):
        raise UserError(f"{player} is not a policy trained with Scrim, so it cannot be exported.")
    if to != "rlbot":
        print(printable(_network(policy, player, to, out)))
        return
    from scrim.export.rlbot.folder import NOTICE, to_rlbot
    from scrim.export.rlbot.profile import Profile

    texts = (out.resolve().name if name is None else name), author or "", link or ""
    profile = Profile(texts[0].strip(), texts[1].strip(), texts[2].strip(), logo, loadout)
    loaded = replace(
        loaded,
        policy=replace(policy, taught_by=policy.taught_by.union(teachers)),
        modifiers=loaded.modifiers.with_flags(kickoff, temperature or None),
    )
    folder = to_rlbot(loaded, out, include or [], profile)
    lines = [WROTE.format(out, folder.gap)]
    lines += [f"Your files in it: {', '.join(folder.own_files)}."] * bool(folder.own_files)
    lines += [f"It learned from Necto or Nexto. Share it with its {NOTICE}."] * folder.has_notice
    lines.append("Copy it to the PC with the game, and follow its README.md. Play offline only.")
    print(printable("\n".join(lines)))


def _network(policy: "Policy", player: str, to: str, out: Path) -> str:
    from scrim.export.onnx import to_onnx
    from scrim.export.rlgym_ppo import to_rlgym_ppo
    from scrim.export.torchscript import to_torchscript
    from scrim.runs.restore import load_source

    if to == "rlgym-ppo":
        gap, advice = to_rlgym_ppo(policy, load_source(player, warn), out)
        return "\n".join([WROTE.format(out, gap), *advice])
    exported = (to_onnx if to == "onnx" else to_torchscript)(policy)
    write_atomically(out, exported.data)
    return WROTE.format(out, exported.gap)

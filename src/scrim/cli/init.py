"""`scrim init`"""

from typing import Annotated

import typer

from scrim.errors import UserError, suggestion

# Worked out from other settings, or from the bot that a run starts from, so they are left open.
DERIVED = ["game.observation.team_size", "ppo.freeze_policy"]
EXTRAS = ["observation_extras", "critic_extras"]  # an empty list would take a bot's own from it


def init(
    preset: Annotated[str, typer.Argument(help="The preset to start from.")] = "starter",
) -> None:
    """Print a preset as commented TOML, to save and edit."""
    from scrim.config.loading import PRESETS, read
    from scrim.config.validation import check
    from scrim.config.writing import as_toml

    if (name := preset.strip().lower()) not in PRESETS:
        raise UserError(f"There is no preset {preset}. {suggestion(preset, PRESETS)}")
    heading = PRESETS[name].read_text(encoding="utf-8").partition("\n\n")[0]
    config = check(read(name), name)
    empty = [f"game.{key}" for key in EXTRAS if not getattr(config.game, key, None)]
    print(f"{heading}\n\n{as_toml(config, DERIVED + empty)}", end="")

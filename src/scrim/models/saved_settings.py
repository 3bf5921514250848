"""The settings in a policy's file. Reading them needs no PyTorch."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from scrim.games.registry import GameSettings, game_settings
from scrim.models.settings import PolicySettings
from scrim.storage.bundle import Bundle
from scrim.usercode.copies import code_for
from scrim.usercode.imports import pinned, renamed
from scrim.usercode.snapshot import Snapshot


class SavedSettings(NamedTuple):
    game: GameSettings
    policy: PolicySettings
    code: Snapshot  # the user's modules that the other two name


def saved_settings(
    bundle: Bundle, path: Path, check_import: Callable[[str], None]
) -> SavedSettings:
    """`check_import` sees each `module:name` that the policy needs, before it is imported."""
    settings = PolicySettings.model_validate(bundle.metadata["policy"])
    game = game_settings(bundle.metadata["game"]).for_playing()
    code = Snapshot()
    if references := [*game.code, *settings.code]:
        hashes = dict(bundle.metadata.get("code", {}))
        code = code_for(path, hashes, [*game.playing_code, *settings.code], references)
        names = {reference: pinned(reference, code) for reference in references}
        settings = PolicySettings.model_validate(renamed(bundle.metadata["policy"], names))
        game = game_settings(renamed(bundle.metadata["game"], names)).for_playing()
    for reference in [*game.playing_code, *settings.code]:
        check_import(reference)
    return SavedSettings(game, settings, code)

"""Keeps whoever plays for a run up with the changes to its settings."""

from scrim.config.live import needing_a_restart, own_parts
from scrim.config.schema import Config
from scrim.config.tables import Table
from scrim.config.validation import check
from scrim.errors import UserError
from scrim.storage.private import restored
from scrim.workers.messages import RolloutRequest


class SettingsFollower:
    def __init__(self, launch: Config, remote: bool) -> None:
        """Settings that reach a `remote` machine must not choose what is imported there."""
        self._launch = launch
        self._remote = remote
        self._settings: Table | None = None

    def news(self, request: RolloutRequest) -> Config | None:
        """The request's settings, if they have not been seen before."""
        if request.settings is None or request.settings == self._settings:
            return None
        config = check(restored(request.settings), "The learner's settings")
        if self._remote:
            self._require_accepted(config)
        self._settings = request.settings
        return config

    def _require_accepted(self, config: Config) -> None:
        new = [name for name, _ in own_parts(config) - own_parts(self._launch)]
        fixed = needing_a_restart(self._launch, config)
        new += [".".join(path) for path in fixed if path[0] in ("game", "policy", "learners")]
        if new:
            raise UserError(
                f"The learner has changed {min(new)} since this machine joined. Ask for the "
                "config.toml in the run's folder, and join again."
            )

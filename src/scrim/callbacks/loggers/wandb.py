"""A Weights & Biases run for a learner, the same one at every launch."""

import json
import secrets
from collections.abc import Mapping
from pathlib import Path

import wandb

from scrim.callbacks.loggers.protocol import Origin
from scrim.errors import ScrimError
from scrim.storage.files import read_text, write_atomically
from scrim.storage.formats import FORMATS, require_known_format

MAX_ID_BYTES = 4096


class WandbLogger:
    def __init__(self, origin: Origin) -> None:
        self._run = run = wandb.init(
            id=run_id(origin.folder / "wandb.json"),
            resume="allow",
            reinit="create_new",  # one for each learner
            dir=origin.folder,
            project=origin.project,
            name=f"{origin.run}@{origin.learner}" if origin.learner else origin.run,
            group=origin.run if origin.learner else None,
            # Only metrics and settings leave the machine.
            settings=wandb.Settings(
                silent=True,
                console="off",
                disable_git=True,
                save_code=False,
                x_disable_meta=True,
                x_disable_stats=True,
                x_disable_machine_info=True,
                x_save_requirements=False,
            ),
        )
        run.config.update(origin.settings, allow_val_change=True)
        # W&B drops rows whose own step goes back, as ours do with an older checkpoint.
        run.define_metric("steps", hidden=True)
        run.define_metric("*", step_metric="steps")
        self.place = f"offline, in {Path(run.dir).parent}" if run.offline else str(run.url)

    def write(self, line: Mapping[str, float]) -> None:
        self._run.log(dict(line))

    def close(self) -> None:
        self._run.finish()


def run_id(path: Path) -> str:
    if not path.exists():
        metadata = {"format": FORMATS["wandb"], "id": secrets.token_hex(6)}
        write_atomically(path, json.dumps(metadata).encode())
    try:
        metadata = json.loads(read_text(path, MAX_ID_BYTES))
        require_known_format(path, "wandb", metadata["format"])
        return str(metadata["id"])
    except (ValueError, LookupError, TypeError) as error:
        raise ScrimError(f"{path} is damaged. Delete it to begin a new W&B run.") from error

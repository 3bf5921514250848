"""Makes `ace` from a run: the mean of its newest actors, and its newest critic.

The mean evens out the noise of training. The critic and its reward scale are for `--from ace`,
since PPO pulls a strong actor down to the level of an untrained critic.
Run `search_critic.py` next.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from scrim.models.policy import Policy
from scrim.players.loaded import SHIPPED
from scrim.storage.bundle import Bundle, prefixed
from scrim.storage.checkpoints import Checkpoints
from scrim.storage.folders import LearnerFolder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--checkpoints", type=int, default=10, help="how many to take the mean of")
    parser.add_argument("--out", type=Path, default=SHIPPED["ace"])
    arguments = parser.parse_args()

    folder = LearnerFolder(arguments.run).checkpoints
    paths = Checkpoints(folder).paths()[-arguments.checkpoints :]
    saved = [Bundle.load(path, "checkpoint") for path in paths]
    newest = saved[-1]
    ace = replace(Policy.from_bundle(newest, paths[-1]), critic=None).bundle()
    ace.arrays = {key: np.mean([each.arrays[key] for each in saved], axis=0) for key in ace.arrays}
    for part in ("critic", "returns"):
        ace.arrays |= prefixed(part, newest.under(part))
    ace.save(arguments.out, "policy")
    print(f"Saved {arguments.out}, from {paths[0].name} to {paths[-1].name}.")


if __name__ == "__main__":
    main()

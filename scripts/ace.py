"""Makes `ace` from a run: the mean of its newest actors, and its newest critic.

The mean evens out the noise of training. The critic and its reward scale are for `--from ace`,
since PPO pulls a strong actor down to the level of an untrained critic.
Run `search_critic.py` next.
"""

import argparse
from pathlib import Path

import numpy as np

from scrim.games.settings import DRILL_EXTRA
from scrim.models.policy import Policy
from scrim.players.loaded import SHIPPED
from scrim.storage.bundle import Bundle, prefixed
from scrim.storage.checkpoints import Checkpoints
from scrim.storage.folders import LearnerFolder

FIRST_LAYER = "hidden.linears.0.weight"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--checkpoints", type=int, default=10, help="how many to take the mean of")
    parser.add_argument("--out", type=Path, default=SHIPPED["ace"])
    arguments = parser.parse_args()

    folder = LearnerFolder(arguments.run).checkpoints
    paths = Checkpoints(folder).paths()[-arguments.checkpoints :]
    saved = [Bundle.load(path, "checkpoint") for path in paths]
    ace = Policy.from_bundle(saved[-1], paths[-1]).bundle()
    for key in prefixed("actor", ace.under("actor")):
        ace.arrays[key] = np.mean([each.arrays[key] for each in saved], axis=0)
    if ace.metadata["game"]["critic_extras"] == [DRILL_EXTRA]:
        # Those inputs are 0 in a match, and a run that had no use for them would lose the critic.
        ace.metadata["game"] |= {"critic_extras": [], "drills": {}}
        inputs = ace.arrays[f"actor/{FIRST_LAYER}"].shape[1]
        ace.arrays[f"critic/{FIRST_LAYER}"] = ace.arrays[f"critic/{FIRST_LAYER}"][:, :inputs].copy()
    ace.save(arguments.out, "policy")
    print(f"Saved {arguments.out}, from {paths[0].name} to {paths[-1].name}.")


if __name__ == "__main__":
    main()

"""Makes `ace` from runs that began at the same weights: the mean of their actors, and one critic.

The mean evens out the noise of training. The critic and its reward scale are for `--from ace`,
since PPO pulls a strong actor down to the level of an untrained critic.
Run `search_critic.py` next.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import scrim
from scrim.games.settings import DRILL_EXTRA
from scrim.players.loaded import SHIPPED
from scrim.storage.bundle import prefixed

FIRST_LAYER = "hidden.linears.0.weight"
PLAIN_1V1 = {"modes": {"1v1": 1.0}, "team_spirit": 0.0, "drills": {}, "statistics": True}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", help="or policy files. The last one gives the critic.")
    parser.add_argument("--out", type=Path, default=SHIPPED["ace"])
    arguments = parser.parse_args()

    policies = [scrim.load_policy(run) for run in arguments.runs]
    age = policies[-1].inherited_steps + sum(policy.steps for policy in policies)
    saved = [replace(policy, steps=age, inherited_steps=0).bundle() for policy in policies]
    ace = saved[-1]
    for key in prefixed("actor", ace.under("actor")):
        ace.arrays[key] = np.mean([each.arrays[key] for each in saved], axis=0)
    ace.metadata["game"] |= PLAIN_1V1  # what a run that starts from it plays, unless told otherwise
    if ace.metadata["game"]["critic_extras"] == [DRILL_EXTRA]:
        # Those inputs are 0 in a match, and a run that had no use for them would lose the critic.
        ace.metadata["game"]["critic_extras"] = []
        inputs = ace.arrays[f"actor/{FIRST_LAYER}"].shape[1]
        ace.arrays[f"critic/{FIRST_LAYER}"] = ace.arrays[f"critic/{FIRST_LAYER}"][:, :inputs].copy()
    ace.save(arguments.out, "policy")
    print(f"Saved {arguments.out}, with {age:,} steps.")


if __name__ == "__main__":
    main()

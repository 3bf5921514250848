"""The speed of starter with the rewards for mechanics and the observation extras, against plain."""

import argparse
import json
from statistics import median

from measuring import settings, train

REWARDS = [
    *("bump", "dribble", "flick", "air_dribble", "pad_pickup", "kickoff_touch", "pass"),
    *("possession", "spacing", "goal_speed", "pinch"),
]
EXTRAS = ["ball_prediction", "pads", "previous_actions"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", default="1e6")
    parser.add_argument("--rounds", type=int, default=3, help="in turns, since speed drifts")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    everything = [f"game.rewards.{name}=0.01" for name in REWARDS]
    everything.append(f"game.observation_extras={json.dumps(EXTRAS)}")
    ratios = []
    for _ in range(options.rounds):
        plain, loaded = (
            train("starter", "--steps", options.steps, *settings(*changes, *options.set)).speed()
            for changes in ([], everything)
        )
        ratios.append(loaded / plain)
        print(f"plain {plain:,.0f} steps/s; with everything {loaded:,.0f}: {ratios[-1]:.0%}")
    print(f"median: {median(ratios):.0%}")

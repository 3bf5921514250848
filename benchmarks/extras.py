"""How much of its speed `starter` keeps with the rewards for mechanics and three extras."""

import argparse
from statistics import median

from measuring import settings, train

REWARDS = [
    *("bump", "dribble", "flick", "air_dribble", "pad_pickup", "kickoff_touch", "pass"),
    *("possession", "spacing", "goal_speed", "pinch"),
]
EVERYTHING = [
    *(f"game.rewards.{name}=0.01" for name in REWARDS),
    "game.observation_extras=ball_prediction,pads,previous_actions",
]
# Rated games come in bursts, which a short run would not average out.
QUIET = ["league.evaluation_share=0", "league.yardsticks=[]", "league.fetched_yardsticks=[]"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", default="1e6")
    parser.add_argument("--rounds", type=int, default=3, help="in turns, since speed drifts")
    options, others = parser.parse_known_args()  # the others go to `scrim train`
    ratios = []
    for _ in range(options.rounds):
        plain, loaded = (
            train("starter", "--steps", options.steps, *settings(*QUIET, *own), *others).speed()
            for own in ([], EVERYTHING)
        )
        ratios.append(loaded / plain)
        print(f"plain {plain:,.0f} steps/s; with everything {loaded:,.0f}: {ratios[-1]:.0%}")
    print(f"median: {median(ratios):.0%}")

"""The speed of `starter` with extras, as a share of its speed without them."""

import argparse

from measuring import settings, train

ALL = "game.observation_extras=ball_prediction,pads,previous_actions"
VARIANTS = {
    "ball_prediction, pads and previous_actions": [ALL],
    "those, and opponent for the critic": [ALL, "game.critic_extras=opponent"],
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", default="1000000")
    options, others = parser.parse_known_args()  # the others go to `scrim train`
    quiet = ["league.evaluation_share=0", "league.yardsticks=[]", "league.fetched_yardsticks=[]"]

    def speed(*changes: str) -> float:
        arguments = [*settings(*quiet, *changes), "--steps", options.steps, *others]
        return train("starter", *arguments).speed()

    print(f"starter: {(plain := speed()):,.0f} steps/s")
    for name, changes in VARIANTS.items():
        print(f"{name}: {speed(*changes) / plain:.0%}")

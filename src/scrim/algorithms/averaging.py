"""A moving average of the actor's weights, which plays better than the noisy newest ones."""

import copy

import torch

from scrim.models.actor_critic import Actor

# A young run changes fast, and its average must not be far behind.
MOST_OF_A_RUN = 0.1


class MovingAverage:
    def __init__(self, actor: Actor) -> None:
        self._newest = actor
        self.actor = copy.deepcopy(actor)
        self.begun = False

    def begin(self) -> None:
        """From the actor's weights as they are now."""
        self.actor.load_state_dict(self._newest.state_dict())
        self.begun = True

    def follow(self, new_steps: int, over_steps: int, run_steps: int) -> None:
        """Takes in an update. The average is then `over_steps` behind, or less in a young run."""
        if not self.begun:
            self.begin()
        weight = new_steps / (new_steps + min(over_steps, MOST_OF_A_RUN * run_steps))
        newest = self._newest.state_dict()
        for name, mean in self.actor.state_dict().items():
            if torch.is_floating_point(mean):
                mean.lerp_(newest[name], weight)
            else:
                mean.copy_(newest[name])

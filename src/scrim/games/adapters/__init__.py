"""Games from outside Scrim: RLGym and PettingZoo environments, and users' batched games."""

"""RLGym's parts in the batched game."""

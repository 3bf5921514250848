"""Stock RLGym parts inside the batched game."""

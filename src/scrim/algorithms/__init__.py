"""PPO and distillation. Nothing here knows which game it is learning."""

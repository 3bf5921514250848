"""PPO. Nothing here knows which game it is learning."""

"""The training loop, its learners and their progress."""

FAST_PATH = "Fast path: "  # begins each message about it, for `scrim doctor` to find

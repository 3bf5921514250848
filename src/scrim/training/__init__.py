"""The training loop, its learners and their progress."""

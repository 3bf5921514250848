"""A run: its folder, its training loop, and what the user sees of it."""

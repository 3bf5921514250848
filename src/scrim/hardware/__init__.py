"""What this machine has, and how to compute on it."""

"""A match played in real time, for `scrim watch` and `scrim play`."""

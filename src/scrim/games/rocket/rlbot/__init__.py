"""Plays any RLBot v5 bot without the game, by standing in for RLBot's server on loopback."""

LOCKSTEP = "SCRIM_LOCKSTEP"  # in a bot's environment: the server waits for each answer
OWN_PYTHON = "SCRIM_PYTHON"  # there too: a Python that can run an export before it is set up

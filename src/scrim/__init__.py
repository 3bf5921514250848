"""Scrim trains game-playing agents by self-play."""

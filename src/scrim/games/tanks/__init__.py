"""Tanks: a twin-stick duel on a grid of walls, where one hit kills."""

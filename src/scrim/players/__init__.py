"""Whoever takes a seat: finding a player by name, stepping matches, and playing them out."""

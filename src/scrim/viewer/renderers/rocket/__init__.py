"""Rocket League, drawn."""

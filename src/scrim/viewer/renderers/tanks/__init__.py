"""Tanks, drawn."""

"""Trains variants of some settings side by side, and says which is stronger."""

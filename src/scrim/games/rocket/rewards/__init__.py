"""Rewards: named terms, and how they add up."""

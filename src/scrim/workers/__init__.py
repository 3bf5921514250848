"""Carries segments from workers to the learner, and weights and lineups back."""

"""Playing: players in seats, and the experience that comes of it."""

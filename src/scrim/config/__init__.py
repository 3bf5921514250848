"""A run's settings as a whole: reading, checking and writing them."""

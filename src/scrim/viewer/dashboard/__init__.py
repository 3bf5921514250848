"""Live charts of runs, made from their folders alone."""

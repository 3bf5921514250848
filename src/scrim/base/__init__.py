"""What every other package builds on: errors, settings types, tallies and files."""

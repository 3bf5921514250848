"""The scouting report: why a Rocket League player loses, and what to train."""

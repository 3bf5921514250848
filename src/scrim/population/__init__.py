"""Population training: rounds of training, tournament and replacement."""

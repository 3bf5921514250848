"""All that watches or steers the training loop."""

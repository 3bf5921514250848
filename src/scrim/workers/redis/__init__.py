"""The exchange through Redis or Valkey. The learner hosts, and volunteers join."""

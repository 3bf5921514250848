"""What the user asked for, and opening a run: setup, restore, growth, rollback and launch."""

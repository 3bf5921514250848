"""What Scrim keeps on disk: atomic writes, tensor files, JSON lines and the run folder."""

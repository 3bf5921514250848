"""Where metrics go: `metrics.jsonl`, and TensorBoard and W&B, each in a process of its own."""

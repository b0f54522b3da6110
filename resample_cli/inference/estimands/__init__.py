"""What is estimated, computed from one model's predictions."""

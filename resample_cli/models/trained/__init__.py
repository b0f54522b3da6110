"""A model that was trained elsewhere, and only predicts."""

"""--save-model: the chosen model as an ordinary pipeline."""

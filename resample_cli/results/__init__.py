"""Predictions and scores that were made elsewhere."""

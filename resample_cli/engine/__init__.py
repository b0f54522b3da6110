"""Preprocess, fit and predict, one split at a time."""

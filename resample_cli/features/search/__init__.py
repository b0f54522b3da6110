"""Searches among a model's candidates."""

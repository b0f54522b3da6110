"""YAML, or a dict, to checked keys."""

"""A program in any language, as a model."""

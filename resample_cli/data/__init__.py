"""A table to a Dataset: the roles of its columns, and the kinds of target."""

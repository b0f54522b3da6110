"""A file, or a data frame, to cells."""

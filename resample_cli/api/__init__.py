"""The commands as functions: the only layer that knows the order of the stages."""

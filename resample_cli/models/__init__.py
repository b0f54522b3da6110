"""The protocol of a model, and one file or folder for each kind."""

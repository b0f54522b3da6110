"""The tests of two or more models, and their verdict."""

"""What earlier runs stored, and later releases must still open."""

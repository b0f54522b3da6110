"""The steps that commands share. None names a feature."""

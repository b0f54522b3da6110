"""One file or folder for each optional thing. Each writes its own part of the report."""

"""--against: a spec as it was at a git revision, run with that revision's code."""

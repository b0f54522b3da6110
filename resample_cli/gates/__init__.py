"""A rule: its syntax, its binding to a run, its measurement and its judgement."""

"""The calibration study: how often the shipped intervals, tests and gates are right."""

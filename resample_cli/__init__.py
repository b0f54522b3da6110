"""How good is your model, really? Scores with honest confidence intervals."""

__version__ = "0.1.0"

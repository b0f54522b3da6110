"""What `bootstrap` estimates: statistics, and the risk of models."""
